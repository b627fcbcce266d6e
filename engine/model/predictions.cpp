#include "engine/model/predictions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include <fmt/core.h>

#include "kernels/reference/reference.hpp"

namespace convscope {
namespace {

/// A value for each class, in the output's own unit.
std::vector<float> class_values(std::span<const float> output, const Model& model) {
    std::vector<float> values = real_values(output, model);
    if (!model.card.is_binary) return values;
    return {model.card.output == OutputKind::Probabilities ? 1 - values[0] : -values[0], values[0]};
}

std::vector<float> confidences(const std::vector<float>& values, const ModelCard& card) {
    std::vector<float> result = values;
    if (card.output == OutputKind::Multilabel ||
        (card.output == OutputKind::Logits && card.is_binary)) {
        for (float& value : result) value = 1 / (1 + std::exp(-value));
    } else if (card.output == OutputKind::Logits && !values.empty()) {
        kernels::reference::run(kernels::SoftmaxProblem{.classes = static_cast<int>(values.size())},
                                {.input = values.data(), .output = result.data()});
    }
    return result;
}

}  // namespace

std::vector<float> real_values(std::span<const float> output, const Model& model) {
    std::vector<float> values(output.begin(), output.end());
    if (const auto& levels = model.graph->tensors[model.output()].quantisation) {
        for (float& value : values) value = (value - levels->zero_point) * levels->scale;
    }
    return values;
}

float confidence_in(std::span<const float> output, const Model& model, int index) {
    return confidences(class_values(output, model), model.card)[index];
}

float loss_for(std::span<const float> output, const Model& model, int index) {
    const std::vector<float> values = class_values(output, model);
    const double own = values[index];
    const double best = std::ranges::max(values);
    const OutputKind kind = model.card.output;
    if (kind == OutputKind::Scores) return static_cast<float>(best - own);
    if (kind == OutputKind::Probabilities)
        return 0 - std::log(std::max(values[index], std::numeric_limits<float>::min()));
    // From the logits, since a tiny probability rounds to zero.
    if (kind == OutputKind::Multilabel || model.card.is_binary)
        return static_cast<float>(std::max(-own, 0.0) + std::log1p(std::exp(-std::abs(own))));
    double sum = 0;
    for (const float value : values) sum += std::exp(value - best);
    return static_cast<float>(std::log(sum) + best - own);
}

std::vector<Prediction> top_predictions(std::span<const float> output, const Model& model,
                                        int count) {
    const std::vector<float> values = class_values(output, model);
    const std::vector<float> shown = confidences(values, model.card);
    const auto classes = static_cast<int>(values.size());
    std::vector<Prediction> ranked(classes);
    for (int i = 0; i < classes; ++i) ranked[i] = {i, shown[i]};

    // Ranked by the output itself, since tiny probabilities all round to zero. NaN comes last.
    const auto rank = [&values](const Prediction& prediction) {
        const float value = values[prediction.index];
        return std::tuple(std::isnan(value), std::isnan(value) ? 0 : -value, prediction.index);
    };
    const auto end = ranked.begin() + std::min(count, classes);
    std::ranges::partial_sort(ranked, end, {}, rank);
    ranked.erase(end, ranked.end());
    return ranked;
}

std::optional<std::string> output_fault(std::span<const float> output, const Model& model) {
    const auto is_nan = [](float value) { return std::isnan(value); };
    const std::string& name = model.graph->tensors[model.output()].name;
    if (std::ranges::any_of(output, is_nan))
        return fmt::format("the output '{}' holds NaN, so there is no prediction", name);
    if (std::ranges::all_of(output, [](float value) { return std::isfinite(value); }) ||
        std::ranges::none_of(confidences(class_values(output, model), model.card), is_nan)) {
        return std::nullopt;
    }
    return fmt::format("the output '{}' is infinite, so its softmax is NaN", name);
}

std::string format_confidence(const Prediction& prediction, OutputKind kind) {
    if (std::isnan(prediction.probability)) return "NaN";
    if (kind == OutputKind::Scores) return fmt::format("{:.3g}", prediction.probability);
    return fmt::format("{:.1f}%", 100 * prediction.probability);
}

}  // namespace convscope
