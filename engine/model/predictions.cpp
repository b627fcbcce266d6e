#include "engine/model/predictions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include "kernels/reference/reference.hpp"

namespace convscope {

namespace {

bool needs_softmax(std::span<const float> output, OutputKind kind) {
    if (kind != OutputKind::Unstated) return kind == OutputKind::Logits;
    // Loose enough for a softmax that was computed in float16.
    constexpr double kSlack = 2e-3;
    return std::ranges::any_of(output, [](float value) { return value < 0; }) ||
           std::abs(std::reduce(output.begin(), output.end(), -1.0)) > kSlack;
}

std::vector<float> confidences(std::span<const float> output, OutputKind kind) {
    const auto classes = static_cast<int>(output.size());
    std::vector<float> values(output.begin(), output.end());
    if (needs_softmax(output, kind) && classes > 0) {
        kernels::reference::run(kernels::SoftmaxProblem{.classes = classes},
                                {.input = output.data(), .output = values.data()});
    }
    return values;
}

}  // namespace

float confidence_in(std::span<const float> output, OutputKind kind, int index) {
    return confidences(output, kind)[index];
}

std::vector<Prediction> top_predictions(std::span<const float> output, OutputKind kind, int count) {
    const auto classes = static_cast<int>(output.size());
    const std::vector<float> values = confidences(output, kind);
    std::vector<Prediction> ranked(classes);
    for (int i = 0; i < classes; ++i) ranked[i] = {i, values[i]};

    // Ranked by the output itself, since tiny probabilities all round to zero. NaN comes last.
    const auto rank = [output](const Prediction& prediction) {
        const float value = output[prediction.index];
        return std::tuple(std::isnan(value), std::isnan(value) ? 0 : -value, prediction.index);
    };
    const auto end = ranked.begin() + std::min(count, classes);
    std::ranges::partial_sort(ranked, end, {}, rank);
    ranked.erase(end, ranked.end());
    return ranked;
}

std::string format_confidence(const Prediction& prediction, OutputKind kind) {
    if (std::isnan(prediction.probability)) return "NaN";
    if (kind == OutputKind::Scores) return fmt::format("{:.3g}", prediction.probability);
    return fmt::format("{:.1f}%", 100 * prediction.probability);
}

}  // namespace convscope
