#include "engine/augmentation/distortion.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "engine/image/blur.hpp"
#include "engine/model/target.hpp"
#include "kernels/common/elementwise.hpp"
#include "kernels/common/random.hpp"

namespace convscope {
namespace {

/// Shifts, rotates and zooms a plane about its centre, with bilinear interpolation.
void warp(std::span<float> plane, const MapLayout& size, const Distortion& by, float outside) {
    const std::vector<float> before(plane.begin(), plane.end());
    const auto at = [&](int y, int x) {
        const bool is_inside = y >= 0 && y < size.height && x >= 0 && x < size.width;
        return is_inside ? before[y * size.width + x] : outside;
    };
    const double angle = by[DistortionKind::Rotate] * std::numbers::pi / 180;
    const double cosine = std::cos(angle) / (1 + by[DistortionKind::Zoom] / 100.0);
    const double sine = std::sin(angle) / (1 + by[DistortionKind::Zoom] / 100.0);
    const double middle_y = (size.height - 1) / 2.0;
    const double middle_x = (size.width - 1) / 2.0;
    for (int i = 0; i < size.plane(); ++i) {
        const int row = i / size.width;
        const double down = row - by[DistortionKind::ShiftY] - middle_y;
        const double right = i % size.width - by[DistortionKind::ShiftX] - middle_x;
        const double from_y = middle_y + cosine * down - sine * right;
        const double from_x = middle_x + cosine * right + sine * down;
        const auto y = static_cast<int>(std::floor(from_y));
        const auto x = static_cast<int>(std::floor(from_x));
        const auto across = [&](int line) {
            return std::lerp(at(line, x), at(line, x + 1), from_x - x);
        };
        plane[i] = static_cast<float>(std::lerp(across(y), across(y + 1), from_y - y));
    }
}

/// Adds `levels(i)` to each sample, in units of 0..255, and clamps it to that range.
template <class Levels>
void add_levels(Tensor& input, const Preprocessing& steps, Levels levels) {
    const std::size_t plane = input.values.size() / steps.mean.size();
    for (std::size_t i = 0; i < input.values.size(); ++i) {
        const float mean = steps.mean[i / plane];
        const float deviation = steps.deviation[i / plane];
        const float sample = input.values[i] * deviation + mean;
        // A raw input tensor may lie outside 0..255 already, and is not pulled back in.
        const float moved = std::clamp(sample + levels(i) * kernels::sign_of(deviation),
                                       std::min(sample, 0.0F), std::max(sample, 255.0F));
        input.values[i] = (moved - mean) / deviation;
    }
}

/// The input gradient of the top class's cross-entropy, divided by 1 - p(top class). FGSM needs
/// only the sign, which would be lost where that factor rounds to zero.
Floats loss_gradient(const Model& model, GradientPass& pass) {
    const TensorId logits = logits_of(model);
    Floats seed = pass.values(logits);
    const int top = top_class_in(model, pass.values(scores_of(model)));
    seed[top] = -INFINITY;
    const float runner_up = std::ranges::max(seed);
    for (float& logit : seed) logit = std::exp(logit - runner_up);
    const float total = std::reduce(seed.begin(), seed.end());
    for (float& share : seed) share /= total;
    seed[top] = -1;
    return pass.backward(Rule::Gradient, logits, 0, seed);
}

}  // namespace

DistortionRange range_of(DistortionKind kind, const Model& model) {
    const MapLayout size = model.input().layout();
    switch (kind) {
        case DistortionKind::ShiftX: return {-size.width / 2, size.width / 2};
        case DistortionKind::ShiftY: return {-size.height / 2, size.height / 2};
        case DistortionKind::Rotate: return {-180, 180};
        case DistortionKind::Zoom: return {-60, 100};
        case DistortionKind::Blur: return {0, std::clamp(size.width / 2, 40, 100)};
        case DistortionKind::Noise: return {0, 160};
        case DistortionKind::Adversarial: break;
    }
    if (!model.gives_classes() || model.class_count() < 2) return {};
    return {0, model.card.preprocessing.framing.fit == Fit::Digit ? 80 : 20};
}

Tensor covered(const Tensor& input, const Model& model, const kernels::Square& square) {
    const MapLayout layout = model.input().layout();
    Tensor result = Tensor::with_shape(input.shape);
    kernels::cpu::occlude({1, layout.channels, layout.height, layout.width}, input.values.data(),
                          &square, result.values.data());
    return result;
}

GradientPass& Distorter::run(const Tensor& input, std::vector<Ablation> ablations) {
    if (!pass_)
        pass_ = std::make_unique<GradientPass>(
            make_plan(model_.graph, device_, {.with_backward = true}));
    pass_->ablate(std::move(ablations));
    pass_->forward(input.values);
    return *pass_;
}

Tensor Distorter::apply(Tensor input, const Distortion& distortion) {
    const Preprocessing& steps = model_.card.preprocessing;
    const MapLayout size = model_.input().layout();
    const bool moves =
        std::ranges::any_of(std::array{DistortionKind::ShiftX, DistortionKind::ShiftY,
                                       DistortionKind::Rotate, DistortionKind::Zoom},
                            [&](DistortionKind kind) { return distortion[kind] != 0; });
    for (int channel = 0; channel < size.channels; ++channel) {
        const auto plane = std::span(input.values).subspan(channel * size.plane(), size.plane());
        const float black = -steps.mean[channel] / steps.deviation[channel];
        if (moves) warp(plane, size, distortion, steps.framing.fit == Fit::Digit ? black : 0);
        if (distortion[DistortionKind::Blur] > 0)
            blur(plane, {size.width, size.height}, distortion[DistortionKind::Blur] / 10.0);
    }
    if (distortion[DistortionKind::Noise] > 0) {
        // The seed is fixed, so that a sweep is smooth.
        add_levels(input, steps, [&, random = kernels::Random{}](std::size_t /*i*/) mutable {
            return distortion[DistortionKind::Noise] * random.normal();
        });
    }
    if (distortion[DistortionKind::Adversarial] > 0) {
        const Floats gradient = loss_gradient(model_, run(input));
        add_levels(input, steps, [&](std::size_t i) {
            return distortion[DistortionKind::Adversarial] * kernels::sign_of(gradient[i]);
        });
    }
    return input;
}

}  // namespace convscope
