#include "engine/model/tasks/task_result.hpp"

#include "engine/model/input.hpp"

namespace convscope {

std::vector<TensorId> tensors_to_decode(const Model& model) {
    if (model.detector) return detection_tensors(model);
    return {model.output(), scores_of(model), embedding_tensor(model)};
}

ReadTensor reader_of(const Snapshot& snapshot, int item) {
    return [&snapshot, item](TensorId tensor) { return snapshot.read_item(tensor, item); };
}

TaskResult decode(const Model& model, const Tensor& input, const ReadTensor& read,
                  float least_confidence) {
    TaskResult result{.content = content_of(input, model)};
    if (model.detector) result.candidates = candidates_in(model, read, least_confidence);
    if (model.task == Task::Segment)
        result.mask = segment(model, read(scores_of(model)), result.content);
    if (model.task == Task::Embed)
        result.embedding = embedding_in(model, read(embedding_tensor(model)));
    return result;
}

int leading_class(const Model& model, const Tensor& input, const Floats& scores) {
    if (model.task != Task::Segment || explainable_classes(model) < 2)
        return top_class_in(model, scores);
    return segment(model, scores, content_of(input, model)).segments.at(0).index;
}

}  // namespace convscope
