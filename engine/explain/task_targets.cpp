#include "engine/explain/task_targets.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/graph/last_maps.hpp"
#include "engine/model/tasks/task_result.hpp"

namespace convscope {
namespace {

int rank_of_box(const Model& model, const ExplainRequest& request, std::span<const Detection> boxes,
                float confidence) {
    const auto count = static_cast<int>(boxes.size());
    if (request.task.box >= count && count > 0)
        throw InputError(
            fmt::format("there are boxes 0 to {}, and no {}", count - 1, *request.task.box));
    const auto found = std::ranges::find_if(boxes, [&](const Detection& each) {
        return each.index == request.class_index.value_or(each.index);
    });
    if (found != boxes.end())
        return request.task.box.value_or(static_cast<int>(found - boxes.begin()));
    throw InputError(fmt::format(
        "no box{} has a confidence above {:g}, so there is none to explain",
        request.class_index ? " of " + model.label(*request.class_index) : "", confidence));
}

std::optional<TensorId> aim_at_box(ExplainCall& call, const ReadTensor& read) {
    const Model& model = call.context.model();
    const Thresholds thresholds = call.request.task.thresholds.value_or(default_thresholds(model));
    const std::vector<Detection> boxes =
        detections_among(candidates_in(model, read, thresholds.confidence), thresholds);
    const int rank = rank_of_box(model, call.request, boxes, thresholds.confidence);
    const Detection& box = boxes[rank];
    const BoxSource source = source_of_box(model, box, read);
    call.class_index = box.index;
    call.target = source.target;
    call.subject = {
        fmt::format("box {}: {}, {:.1f}%", rank, model.label(box.index), 100 * box.score),
        {box.box}};
    std::vector<TensorId> ends(source.cells.size());
    std::ranges::transform(source.cells, ends.begin(), &Unit::tensor);
    return last_shared_maps(*model.graph, ends);
}

/// By default its class is the one with the highest sum of scores there.
void aim_at_region(ExplainCall& call, const ReadTensor& read) {
    const Model& model = call.context.model();
    const Floats weights = region_on_scores(model, call.request.task.region);
    const Floats scores = read(scores_of(model));
    std::vector<float> sums(explainable_classes(model));
    for (std::size_t i = 0; i < scores.size(); ++i)
        sums[i / weights.size()] += scores[i] * weights[i % weights.size()];
    const int index = call.request.class_index.value_or(
        static_cast<int>(std::ranges::max_element(sums) - sums.begin()));
    call.class_index = index;
    call.target = logit_of(model, index, weights);
    call.subject = {
        fmt::format("{}, in the painted region", model.label(sums.size() == 1 ? 1 : index)),
        call.request.task.region};
}

}  // namespace

std::optional<TensorId> aim_at_task(ExplainCall& call) {
    const Model& model = call.context.model();
    const GradientPass& pass = call.context.with_input(call.input.values);
    const ReadTensor read = [&pass](TensorId tensor) { return pass.values(tensor); };
    const TaskAim& aim = call.request.task;
    if (model.detector) return aim_at_box(call, read);
    if (aim.other_embedding.empty()) {
        aim_at_region(call, read);
        return std::nullopt;
    }
    const Floats values = read(embedding_tensor(model));
    call.target = similarity_target(model, values, aim.other_embedding);
    call.subject = {
        fmt::format("the similarity to {}, {:.3f}", aim.other_name,
                    cosine_similarity(embedding_in(model, values), aim.other_embedding))};
    return std::nullopt;
}

}  // namespace convscope
