#include "app/core/task_selection.hpp"

#include "engine/base/errors.hpp"

namespace convscope::app {

Thresholds TaskSelection::thresholds(const Model& model) const {
    const Thresholds usual = default_thresholds(model);
    return {std::clamp(confidence.value_or(usual.confidence), kLeastConfidence, 1.0F),
            std::clamp(overlap.value_or(usual.overlap), 0.0F, 1.0F)};
}

const std::vector<Detection>& TaskSelection::boxes(const Scene& scene) {
    const Thresholds now = scene.model().detector ? thresholds(scene.model()) : Thresholds{};
    if (scene.result && decoded_from_.lock() == scene.result && decoded_with_ == now) return boxes_;
    boxes_ =
        scene.result ? detections_among(scene.result->candidates, now) : std::vector<Detection>{};
    cells_.clear();
    decoded_from_ = scene.result;
    decoded_with_ = now;
    return boxes_;
}

std::optional<Detection> TaskSelection::chosen_box(const Scene& scene) {
    const std::vector<Detection>& all = boxes(scene);
    return box && *box >= 0 && *box < std::ssize(all) ? std::optional(all[*box]) : std::nullopt;
}

std::optional<Unit> TaskSelection::chosen_cell(const Scene& scene) {
    const std::optional<Detection> chosen = chosen_box(scene);
    if (!chosen) return std::nullopt;
    const auto [cell, is_new] = cells_.try_emplace(box.value());
    try {
        if (is_new)
            cell->second =
                source_of_box(scene.model(), *chosen, reader_of(*scene.snapshot)).cells.front();
    } catch (const InputError&) {
        return std::nullopt;  // An explanation says why.
    }
    return cell->second;
}

void TaskSelection::aim(ExplainRequest& request, const Scene& scene) {
    const Model& model = scene.model();
    TaskAim& aim = request.task;
    if (model.detector) {
        aim.thresholds = thresholds(model);
        if (!request.class_index) aim.box = chosen_box(scene) ? box : 0;
    }
    if (model.task == Task::Segment && model.takes_images()) aim.region = region;
    if (model.task != Task::Embed || !scene.result || request.class_index) return;
    aim.other_embedding = other_embedding.empty() ? scene.result->embedding : other_embedding;
    aim.other_name = other_embedding.empty() ? "itself" : similar_to.value_or("").filename();
    // A NaN would make the request differ from itself.
    if (!all_finite(aim.other_embedding)) aim.other_embedding.clear();
}

void TaskSelection::follow_input() {
    box.reset();
    region.clear();
}

}  // namespace convscope::app
