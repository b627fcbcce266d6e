// SmoothGrad (Smilkov et al., 2017): the mean gradient at input + N(0, deviation^2), where the
// deviation is a share of max(input) - min(input).
#include "engine/explain/gradient_sum.hpp"
#include "kernels/common/statistics.hpp"

namespace convscope::methods {
namespace {

constexpr MethodOption kSamples{"samples", "For smoothgrad, the noisy copies (50)", 10'000,
                                [](const Model&) { return 50; }};
constexpr MethodOption kSigma{
    "sigma",   "For smoothgrad, the noise in percent of the input's range (15)",
    100,       [](const Model&) { return 15; },
    "Noise %", [](const Model&) { return 50; }};

std::unique_ptr<ExplainJob> start_smoothgrad(const ExplainCall& call) {
    const int count = call.option(kSamples);
    const Floats& input = call.input.values;
    kernels::ChannelStatistics range{};
    kernels::cpu::channel_statistics(input.data(), 1, static_cast<int>(input.size()), &range);
    return sum_gradients(call,
                         {.samples = std::vector(count, kernels::InputSample{1, 1.0F / count}),
                          .deviation = (range.max - range.min) * call.option(kSigma) / 100,
                          .caption = "Mean gradient"});
}

}  // namespace

template <>
ExplainMethod describe<struct SmoothGrad>() {
    return {.name = "smoothgrad",
            .title = "SmoothGrad",
            .summary =
                "The saliency map, averaged over noisy copies of the input, which evens out its "
                "speckle.",
            .variant_of = "gradient",
            .options = {kSamples, kSigma},
            .start = start_smoothgrad};
}

}  // namespace convscope::methods
