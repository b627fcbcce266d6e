// Integrated gradients (Sundararajan et al., 2017), from a baseline of zeros:
// map = input * the integral over a in 0..1 of the gradient at a * input.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/explain/backprop.hpp"

namespace convscope::methods {
namespace {

constexpr MethodOption kPoints{"steps", "For integrated, the points (50)", 10'000,
                               [](const Model&) { return 50; }};
constexpr int kPointsInABatch = 25;

struct QuadraturePoint {
    double place;
    double weight;
};

/// Gauss-Legendre quadrature on 0..1: the roots of the Legendre polynomial, by Newton's method.
std::vector<QuadraturePoint> gauss_legendre(int count) {
    std::vector<QuadraturePoint> nodes;
    for (int i = 0; i < count; ++i) {
        double x = std::cos(std::numbers::pi * (i + 0.75) / (count + 0.5));
        double slope = 1;
        for (int round = 0; round < 8; ++round) {
            const double value = std::legendre(count, x);
            slope = count * (x * value - std::legendre(count - 1, x)) / (x * x - 1);
            x -= value / slope;
        }
        nodes.push_back({(1 - x) / 2, 1 / ((1 - x * x) * slope * slope)});
    }
    return nodes;
}

class IntegratedJob final : public ExplainJob {
public:
    explicit IntegratedJob(const ExplainCall& call)
        : ExplainJob(call.result({call.input.shape, Floats(call.input.values.size(), 0.0F)},
                                 SignedMap{"Orange for it, blue against", true})),
          context_(call.context),
          input_(call.input.values),
          nodes_(gauss_legendre(call.option(kPoints))),
          target_(call.target) {}

    bool advance() override {
        GradientPass& pass = context_.for_batches(kPointsInABatch, {.with_backward = true});
        const std::size_t count = std::min<std::size_t>(pass.plan().batch, nodes_.size() - done_);
        const std::size_t size = input_.size();
        Floats scaled(count * size);
        for (std::size_t item = 0; item < count; ++item) {
            const auto place = static_cast<float>(nodes_[done_ + item].place);
            for (std::size_t i = 0; i < size; ++i) scaled[item * size + i] = place * input_[i];
        }
        pass.forward(scaled);
        const Floats gradients = backpropagate(pass, Rule::Gradient, target_);
        for (std::size_t item = 0; item < count; ++item) {
            const auto weight = static_cast<float>(nodes_[done_ + item].weight);
            for (std::size_t i = 0; i < size; ++i)
                result_.map.values[i] += weight * gradients[item * size + i] * input_[i];
        }
        done_ += count;
        result_.progress = static_cast<double>(done_) / static_cast<double>(nodes_.size());
        return done_ < nodes_.size();
    }

private:
    ExplainContext& context_;
    Floats input_;
    std::vector<QuadraturePoint> nodes_;
    Target target_;
    std::size_t done_ = 0;
};

std::unique_ptr<ExplainJob> start_integrated(const ExplainCall& call) {
    return std::make_unique<IntegratedJob>(call);
}

}  // namespace

template <>
ExplainMethod describe<struct Integrated>() {
    return {.name = "integrated",
            .title = "Integrated",
            .summary =
                "Integrated gradients: each pixel's share of the result, along the way from a "
                "blank input.",
            .options = {kPoints},
            .start = start_integrated};
}

}  // namespace convscope::methods
