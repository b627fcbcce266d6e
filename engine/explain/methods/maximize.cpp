// Activation maximisation: gradient ascent on the input. Unregularised, it finds high-frequency
// noise, so each step
//   - jitters the picture at random, which rewards only what survives a shift;
//   - blurs the gradient, widely at first, so that shapes form before their detail;
//   - damps the gradient's colour against its lightness, as in photographs;
//   - blurs and decays the picture a little, and clamps it to the range of real pixels.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "engine/base/errors.hpp"
#include "engine/explain/backprop.hpp"
#include "engine/graph/last_maps.hpp"
#include "engine/graph/rectifiers.hpp"

namespace convscope::methods {
namespace {

constexpr MethodOption kAscentSteps{"steps", "for maximize, the steps (200)", 10'000,
                                    [](const Model&) { return 200; }};
constexpr float kStepLevels = 5;  // The RMS size of a step, in levels of 255.
constexpr float kFade = 0.012F;
constexpr float kColourShare = 0.45F;
constexpr float kPictureBlur = 0.4F;

/// Shifts each plane circularly by (down, across), as torch.roll does.
Floats rolled(const Floats& values, const MapLayout& layout, int down, int across) {
    const int cut = (layout.width - across % layout.width) % layout.width;
    Floats result(values.size());
    for (int row = 0; row < layout.channels * layout.height; ++row) {
        const int y = ((row + down) % layout.height + layout.height) % layout.height;
        const float* from = &values[row * layout.width];
        std::rotate_copy(from, from + cut, from + layout.width,
                         &result[(row / layout.height * layout.height + y) * layout.width]);
    }
    return result;
}

/// Applies a Gaussian blur with circular padding.
Floats blurred(Floats values, const MapLayout& layout, float sigma) {
    const int radius = static_cast<int>(std::ceil(2 * sigma));
    for (const bool is_down : {true, false}) {
        Floats sum(values.size(), 0.0F);
        float total = 0;
        for (int shift = -radius; shift <= radius; ++shift) {
            const float weight = std::exp(-0.5F * shift * shift / (sigma * sigma));
            const Floats moved = rolled(values, layout, is_down ? shift : 0, is_down ? 0 : shift);
            for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += weight * moved[i];
            total += weight;
        }
        std::ranges::transform(sum, values.begin(), [total](float value) { return value / total; });
    }
    return values;
}

void damp_colour(Floats& gradient, int plane) {
    for (int i = 0; i < plane; ++i) {
        const float grey = (gradient[i] + gradient[plane + i] + gradient[2 * plane + i]) / 3;
        for (int c = 0; c < 3; ++c)
            gradient[c * plane + i] = std::lerp(grey, gradient[c * plane + i], kColourShare);
    }
}

/// The channel's pre-activation, if only pooling and rounding lie between it and its rectifier.
std::optional<Target> before_rectifier(const Graph& graph, const Unit& unit) {
    const std::vector<Rectifier> rectifiers = rectifiers_of(graph);
    const int channels = graph.tensors[unit.tensor].layout().channels;
    TensorId tensor = before_pooling(graph, unit.tensor);
    const Rectifier* rectifier = nullptr;
    while ((rectifier = rectifier_ending_at(rectifiers, tensor)) == nullptr) {
        if (graph.made_by<op::Reshape>(tensor) == nullptr &&
            before_rounding(graph, tensor) == tensor)
            return std::nullopt;
        tensor = graph.producer(tensor)->inputs[0];
    }
    const MapLayout layout = graph.tensors[rectifier->input].layout();
    if (layout.channels != channels) return std::nullopt;
    return channel_target(graph, rectifier->input, unit.channel);
}

class MaximizeJob final : public ExplainJob {
public:
    explicit MaximizeJob(const ExplainCall& call)
        : ExplainJob(
              call.result(Tensor::with_shape(call.context.model().input().layout().as_picture()),
                          SynthesisedInput{"The input that excites it"})),
          context_(call.context),
          layout_(context_.model().input().layout()),
          steps_(call.option(kAscentSteps)),
          target_(call.target) {
        if (!call.class_index) before_rectifier_ = before_rectifier(context_.graph(), call.unit);
        start_from_noise(2);
    }

    bool advance() override {
        const float size = std::max(layout_.width, layout_.height) / 224.0F;
        const int reach = std::max(1, static_cast<int>(8 * size));
        std::uniform_int_distribution<int> shift(-reach, reach);
        const int down = shift(random_);
        const int across = shift(random_);
        Floats& picture = result_.map.values;
        GradientPass& pass = context_.with_input(rolled(picture, layout_, down, across));
        Floats gradient =
            rolled(backpropagate(pass, Rule::Gradient, target_in(pass)), layout_, -down, -across);

        const float left = 1 - static_cast<float>(done_) / steps_;
        gradient = blurred(std::move(gradient), layout_, 0.5F + 2.5F * size * left * left);
        if (layout_.channels == 3) damp_colour(gradient, layout_.plane());
        const double squares =
            std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0);
        if (squares > 0 && std::isfinite(squares)) {
            const auto gain = static_cast<float>(
                kStepLevels / std::sqrt(squares / static_cast<double>(gradient.size())));
            picture = blurred(std::move(picture), layout_, kPictureBlur);
            for (int i = 0; i < std::ssize(picture); ++i)
                picture[i] = held(i, picture[i] * (1 - kFade) + gain * gradient[i] / deviation(i));
            has_moved_ = true;
        } else if (!has_moved_) {
            if (done_ + 1 == steps_)
                throw InputError("its gradient is zero on every input that was tried");
            start_from_noise(64);
        }
        result_.progress = static_cast<double>(++done_) / steps_;
        return done_ < steps_;
    }

private:
    /// Starts from Gaussian noise whose standard deviation is `spread`, in levels of 255.
    void start_from_noise(float spread) {
        std::normal_distribution<float> grain(0, spread);
        for (int i = 0; i < std::ssize(result_.map.values); ++i)
            result_.map.values[i] = held(i, grain(random_) / deviation(i));
    }

    /// A channel that is zero everywhere has no gradient, so its pre-activation is maximised.
    const Target& target_in(const GradientPass& pass) const {
        if (!before_rectifier_) return target_;
        const Floats sums = pass.channel(before_rectifier_->tensor, result_.unit.channel);
        return std::ranges::max(sums) > 0 ? target_ : *before_rectifier_;
    }

    float deviation(int index) const {
        return context_.model().card.preprocessing.deviation[index / layout_.plane()];
    }

    /// Clamps a normalised value to the range that pixels of 0..255 map to.
    float held(int index, float value) const {
        const float mean = context_.model().card.preprocessing.mean[index / layout_.plane()];
        return (std::clamp(value * deviation(index) + mean, 0.0F, 255.0F) - mean) /
               deviation(index);
    }

    ExplainContext& context_;
    MapLayout layout_;
    int steps_;
    int done_ = 0;
    bool has_moved_ = false;
    Target target_;
    std::optional<Target> before_rectifier_;
    std::mt19937 random_{1};  // NOLINT(cert-msc*,bugprone-random-*): the same picture every time.
};

std::unique_ptr<ExplainJob> start_maximize(const ExplainCall& call) {
    return std::make_unique<MaximizeJob>(call);
}

}  // namespace

template <>
ExplainMethod describe<struct Maximize>() {
    return {.name = "maximize",
            .title = "Maximise",
            .summary =
                "Activation maximisation: changes a grey picture to excite the class or channel.",
            .question = Question::WhatAChannelLikes,
            .target = TargetKind::ClassOrChannel,
            .input = ExplainInput::Synthesised,
            .options = {kAscentSteps},
            .start = start_maximize};
}

}  // namespace convscope::methods
