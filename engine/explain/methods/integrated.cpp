// Integrated gradients (Sundararajan et al., 2017), from a baseline b:
// map = (input - b) * the integral over a in 0..1 of the gradient at b + a * (input - b).
#include <cmath>
#include <numbers>

#include "engine/explain/baseline.hpp"
#include "engine/explain/gradient_sum.hpp"

namespace convscope::methods {
namespace {

constexpr MethodOption kPoints{"steps", "For integrated, the points (50)", 10'000,
                               [](const Model&) { return 50; }};
constexpr MethodOption kBaseline{.name = "baseline",
                                 .help = "For integrated, where the path starts (zero)",
                                 .most = kBaselineNames.size(),
                                 .default_for = [](const Model&) { return 1; },
                                 .title = "Baseline",
                                 .names = kBaselineNames};

/// Gauss-Legendre quadrature on 0..1: the roots of the Legendre polynomial, by Newton's method.
std::vector<kernels::InputSample> gauss_legendre(int count) {
    std::vector<kernels::InputSample> nodes;
    for (int i = 0; i < count; ++i) {
        double x = std::cos(std::numbers::pi * (i + 0.75) / (count + 0.5));
        double slope = 1;
        for (int round = 0; round < 8; ++round) {
            const double value = std::legendre(count, x);
            slope = count * (x * value - std::legendre(count - 1, x)) / (x * x - 1);
            x -= value / slope;
            if (std::abs(value / slope) < 1e-12) break;
        }
        nodes.push_back({static_cast<float>((1 - x) / 2),
                         static_cast<float>(1 / ((1 - x * x) * slope * slope))});
    }
    return nodes;
}

std::unique_ptr<ExplainJob> start_integrated(const ExplainCall& call) {
    const auto baseline = static_cast<Baseline>(call.option(kBaseline) - 1);
    return sum_gradients(
        call, {.samples = gauss_legendre(call.option(kPoints)),
               .baseline = baseline == Baseline::Zero
                               ? Floats{}
                               : baseline_for(call.context.model(), call.input.values, baseline),
               .is_attribution = true,
               .caption = "Orange for it, blue against"});
}

}  // namespace

template <>
ExplainMethod describe<struct Integrated>() {
    return {.name = "integrated",
            .title = "Integrated",
            .summary =
                "Integrated gradients: each pixel's share of the result, along the way from a "
                "baseline.",
            .options = {kPoints, kBaseline},
            .start = start_integrated};
}

}  // namespace convscope::methods
