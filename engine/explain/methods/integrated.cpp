// Integrated gradients (Sundararajan et al., 2017), from a baseline of zeros:
// map = input * the integral over a in 0..1 of the gradient at a * input.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/explain/methods.hpp"

namespace convscope {
namespace {

constexpr int kDefaultPoints = 50;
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

class Integrated final : public ExplainJob {
public:
    Integrated(ExplainContext& context, const ExplainRequest& request, const Tensor& input)
        : context_(context),
          input_(input.values),
          nodes_(gauss_legendre(request.steps.value_or(kDefaultPoints))),
          result_(choose_subject(context, request, input)),
          target_(target_of(context.model(), result_)) {
        result_.map = {input.shape, Floats(input_.size(), 0.0F)};
    }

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
        const Floats gradients = carry_back(pass, Rule::Gradient, target_);
        for (std::size_t item = 0; item < count; ++item) {
            const auto weight = static_cast<float>(nodes_[done_ + item].weight);
            for (std::size_t i = 0; i < size; ++i)
                result_.map.values[i] += weight * gradients[item * size + i] * input_[i];
        }
        done_ += count;
        result_.progress = static_cast<double>(done_) / static_cast<double>(nodes_.size());
        return done_ < nodes_.size();
    }

    const ExplainResult& result() const override { return result_; }

private:
    ExplainContext& context_;
    Floats input_;
    std::vector<QuadraturePoint> nodes_;
    ExplainResult result_;
    Target target_;
    std::size_t done_ = 0;
};

}  // namespace

std::unique_ptr<ExplainJob> start_integrated(ExplainContext& context, const ExplainRequest& request,
                                             const Tensor& input) {
    return std::make_unique<Integrated>(context, request, input);
}

}  // namespace convscope
