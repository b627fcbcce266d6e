// Integrated gradients (Sundararajan et al., 2017), from a baseline of zeros:
// map = input * the integral over a in 0..1 of the gradient at a * input.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/explain/methods.hpp"

namespace convscope {
namespace {

constexpr int kDefaultPoints = 50;
constexpr int kLargestBatch = 25;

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

class Integrated final : public Job {
public:
    Integrated(Lab& lab, const Question& question, const Tensor& input)
        : lab_(lab),
          input_(input.values),
          nodes_(gauss_legendre(question.steps.value_or(kDefaultPoints))),
          answer_(choose_subject(lab, question, input)),
          target_(target_of(lab.model(), answer_)) {
        answer_.map = {input.shape, Floats(input_.size(), 0.0F)};
    }

    bool advance() override {
        Workbench& bench = lab_.for_batches(kLargestBatch, {.with_backward = true});
        const std::size_t count = std::min<std::size_t>(bench.plan().batch, nodes_.size() - done_);
        const std::size_t size = input_.size();
        Floats scaled(count * size);
        for (std::size_t item = 0; item < count; ++item) {
            const auto place = static_cast<float>(nodes_[done_ + item].place);
            for (std::size_t i = 0; i < size; ++i) scaled[item * size + i] = place * input_[i];
        }
        bench.forward(scaled);
        const Floats gradients = carry_back(bench, Rule::Gradient, target_);
        for (std::size_t item = 0; item < count; ++item) {
            const auto weight = static_cast<float>(nodes_[done_ + item].weight);
            for (std::size_t i = 0; i < size; ++i)
                answer_.map.values[i] += weight * gradients[item * size + i] * input_[i];
        }
        done_ += count;
        answer_.progress = static_cast<double>(done_) / static_cast<double>(nodes_.size());
        return done_ < nodes_.size();
    }

    const Answer& answer() const override { return answer_; }

private:
    Lab& lab_;
    Floats input_;
    std::vector<QuadraturePoint> nodes_;
    Answer answer_;
    Target target_;
    std::size_t done_ = 0;
};

}  // namespace

std::unique_ptr<Job> start_integrated(Lab& lab, const Question& question, const Tensor& input) {
    return std::make_unique<Integrated>(lab, question, input);
}

}  // namespace convscope
