#include "engine/explain/question.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/graph/structure.hpp"

namespace convscope {
namespace {

void check_unit(const Graph& graph, const Question& question) {
    if (!question.layer) {
        if (question.channel || question.position)
            throw InputError("a channel needs its layer; give --layer");
        return;
    }
    const TensorInfo& layer = graph.tensors[*question.layer];
    if (layer.count() == 0) throw InputError(layer.name + " is empty");
    if (question.channel.value_or(0) >= layer.layout().channels) {
        throw InputError(fmt::format("{} has channels 0 to {}, and no {}", layer.name,
                                     layer.layout().channels - 1, *question.channel));
    }
    if (question.position.value_or(0) >= layer.layout().plane())
        throw InputError("that place lies outside " + layer.name);
}

void check_gradcam(const Model& model, const Question& question) {
    const std::optional<TensorId> layer =
        question.layer ? question.layer : last_conv_output(*model.graph);
    if (!layer)
        throw InputError(fmt::format(
            "Grad-CAM weighs a convolution's maps, and {} has no convolution", model.name));
    if (!placement_on_input(*model.graph, *layer)) {
        throw InputError(fmt::format("Grad-CAM needs a layer with maps, and {} has none",
                                     model.graph->tensors[*layer].name));
    }
    if (question.channel)
        throw InputError("Grad-CAM uses all of a layer's channels; leave out --channel");
}

/// The convolution's maps after their activation.
TensorId activated(const Graph& graph, TensorId conv) {
    TensorId last = conv;
    for (const TensorId stage : stages_of(graph, conv)) {
        if (graph.tensors[stage].layout() != graph.tensors[conv].layout()) break;
        // A clip after an addition may be the middle of a hard swish.
        const bool may_go_on = graph.made_by<op::Binary>(last) != nullptr &&
                               graph.made_by<op::Unary>(stage) != nullptr;
        last = stage;
        if (is_rectifier(graph.producer(stage)->op) && !may_go_on) break;
    }
    return last;
}

}  // namespace

TensorId logits_of(const Model& model) {
    const Graph& graph = *model.graph;
    const TensorId last = graph.before_reshapes(model.output());
    const bool is_activation = graph.made_by<op::Softmax>(last) != nullptr ||
                               graph.made_by<op::Relu>(last) != nullptr ||
                               graph.made_by<op::Unary>(last) != nullptr;
    return is_activation ? graph.producer(last)->inputs[0] : last;
}

std::optional<TensorId> last_conv_output(const Graph& graph) {
    std::optional<TensorId> head;
    for (TensorId tensor = graph.tensor_count() - 1; tensor > Graph::kInput; --tensor) {
        // A convolution of one pixel is a dense layer in all but name.
        if (graph.made_by<op::Conv>(tensor) == nullptr ||
            graph.tensors[tensor].layout().is_vector())
            continue;
        const TensorId last = activated(graph, tensor);
        // Where the model gives maps, their own convolution explains nothing.
        if (head || std::ranges::count(graph.outputs, last) == 0) return last;
        head = last;
    }
    return head;
}

OcclusionSizes default_occlusion(const Model& model) {
    const MapLayout input = model.input().layout();
    const int stride = std::max(1, (std::max(input.height, input.width) + 16) / 32);
    return {7 * stride, stride};
}

void check_question(const Model& model, const Question& question) {
    const Method method = question.method;
    if (!model.takes_images()) {
        throw InputError(fmt::format(
            "explanations are pictures of the input, and {} takes {}, which is no image",
            model.name, format_shape(model.input().shape)));
    }
    if (question.class_index.value_or(0) >= model.class_count()) {
        throw InputError(fmt::format("{} has classes 0 to {}, and no {}", model.name,
                                     model.class_count() - 1, question.class_index.value_or(0)));
    }
    check_unit(*model.graph, question);
    if (method == Method::GradCam) check_gradcam(model, question);
    if (method != Method::GradCam && method != Method::Occlusion && question.layer &&
        question.class_index) {
        throw InputError("this method explains a class or a layer's channel, not both at once");
    }
}

}  // namespace convscope
