// A pass's boxes, mask and embedding, and the tensors whose size depends on the data.
#include <cmath>

#include "engine/model/input.hpp"
#include "engine/model/tasks/task_result.hpp"
#include "engine/render/mask_file.hpp"
#include "python/bindings/pass.hpp"

namespace convscope::python {
namespace {

ReadTensor reader_for(const Pass& pass, int item) {
    return [&pass, item](TensorId tensor) { return pass.values_of(tensor, item); };
}

const Model& model_for(const Pass& pass, Task task, std::string_view result,
                       std::string_view setting) {
    if (pass.model().task == task) return pass.model();
    throw InputError(fmt::format("{} gives no {}, unless it is loaded with {}", pass.model().name,
                                 result, setting));
}

std::optional<PictureSize> picture_size_of(const Pass& pass, int item) {
    return pass.pictures.empty() ? std::nullopt : pass.pictures.at(item);
}

nb::list boxes_of(const Pass& pass, int item, std::optional<float> confidence,
                  std::optional<float> overlap) {
    const Model& model = model_for(pass, Task::Detect, "boxes", "head=");
    const Thresholds usual = default_thresholds(model);
    const Thresholds thresholds{confidence.value_or(usual.confidence),
                                overlap.value_or(usual.overlap)};
    for (const float share : {thresholds.confidence, thresholds.overlap}) {
        if (std::isnan(share) || share < 0 || share > 1)
            throw InputError("confidence and overlap are from 0 to 1");
    }
    const std::vector<Detection> found = without_gil([&] {
        return detections_among(candidates_in(model, reader_for(pass, item), thresholds.confidence),
                                thresholds);
    });
    const FramedPart part = framed_part(model, picture_size_of(pass, item));
    nb::list boxes;
    for (const Detection& each : found) {
        const Box box = part.on_picture(each.box);
        boxes.append(nb::make_tuple(each.index, to_text(model.label(each.index)), each.score,
                                    nb::make_tuple(box.left, box.top, box.right, box.bottom)));
    }
    return boxes;
}

/// The arrays of the mask's file, and a row for each class.
nb::tuple mask_of(const Pass& pass, int item) {
    const Model& model = model_for(pass, Task::Segment, "mask", "task='segment'");
    const Segmentation mask = without_gil([&] {
        const Tensor input{model.input().stored_shape(), pass.values_of(Graph::kInput, item)};
        return decode(model, input, reader_for(pass, item), 0).mask;
    });
    nb::dict arrays;
    for (auto& [name, tensor] : mask_arrays(model, mask, picture_size_of(pass, item)))
        arrays[name.c_str()] = to_numpy(std::move(tensor));
    nb::list rows;
    for (const ClassShare& each : mask.segments)
        rows.append(nb::make_tuple(each.index, to_text(model.label(each.index)), each.share,
                                   each.confidence));
    return nb::make_tuple(arrays, rows);
}

nb::object embedding_of(const Pass& pass, int item) {
    const Model& model = model_for(pass, Task::Embed, "embedding", "task='embed'");
    Floats values = embedding_in(model, pass.values_of(embedding_tensor(model), item));
    return to_numpy({{std::ssize(values)}, std::move(values)});
}

nb::object tail_tensor_of(const Pass& pass, const std::string& name, int item) {
    return to_numpy(without_gil([&] {
        return std::move(run_tail(*pass.model().graph, {name}, reader_for(pass, item)).at(name));
    }));
}

}  // namespace

void bind_results(nb::class_<Pass>& pass) {
    pass.def("boxes", boxes_of, nb::arg(), nb::arg().none(), nb::arg().none())
        .def("mask", mask_of)
        .def("embedding", embedding_of)
        .def("from_tail", tail_tensor_of);
}

}  // namespace convscope::python
