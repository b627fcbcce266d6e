#include "engine/explain/request.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/graph/last_maps.hpp"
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

bool is_about_class(const Question& question) {
    if (question.class_index || question.method == Method::GradCam) return true;
    return !question.layer && question.method != Method::Deconv && question.method != Method::Top9;
}

void check_class(const Model& model, const Question& question) {
    const int classes = explainable_classes(model);
    const TensorInfo& scores = model.graph->tensors[scores_of(model)];
    const std::string gives = fmt::format("{} gives {}", model.name, format_shape(scores.shape));
    const std::string_view otherwise = question.method == Method::GradCam
                                           ? "; --layer names the maps to weigh"
                                           : ", or name a unit with --layer and --channel";
    if (classes == 0) {
        throw InputError(fmt::format(
            "{}, which is not a score for each class; name a tensor of scores with --output and "
            "one of its channels with --class{}",
            gives, otherwise));
    }
    if (question.class_index >= classes) {
        throw InputError(fmt::format("{} has classes 0 to {}, and no {}", model.name, classes - 1,
                                     question.class_index.value_or(0)));
    }
    if (!question.class_index && !has_top_class(model)) {
        throw InputError(
            fmt::format("{}, which has no top class; name one of its {} {} with --class{}", gives,
                        classes, gives_class_maps(model) ? "channels" : "values", otherwise));
    }
}

void check_gradcam(const Model& model, const Question& question) {
    const TensorId layer = gradcam_layer(model, question);
    if (!has_maps(*model.graph, layer)) {
        const TensorInfo& info = model.graph->tensors[layer];
        throw InputError(fmt::format(
            "Grad-CAM needs a layer with maps, and {} has none{}", info.name,
            info.layout().is_vector() ? "" : "; tokens and rows cannot be shown on the picture"));
    }
    if (question.channel)
        throw InputError("Grad-CAM uses all of a layer's channels; leave out --channel");
}

/// None if the model has no maps. Throws an InputError if it has, and none of them is evident.
std::optional<TensorId> last_maps_of(const Model& model, TensorId scores) {
    const LastMaps last = last_maps_before(*model.graph, scores);
    if (last.tokens) {
        throw InputError(fmt::format(
            "the last layers of {} hold tokens, as in a transformer, which cannot be shown on the "
            "picture; use gradient, integrated or occlusion, or name an earlier layer with --layer",
            model.name));
    }
    if (last.layers.empty()) return std::nullopt;
    if (last.layers.size() == 1) return last.layers[0];
    std::vector<std::string> names;
    names.reserve(last.layers.size());
    for (const TensorId layer : last.layers) names.push_back(model.graph->tensors[layer].name);
    throw InputError(fmt::format("several layers feed the output of {}; name one with --layer: {}",
                                 model.name, fmt::join(names, ", ")));
}

}  // namespace

TensorId default_layer(const Model& model) {
    return last_maps_of(model, scores_of(model)).value_or(logits_of(model));
}

TensorId gradcam_layer(const Model& model, const Question& question) {
    if (question.layer) return *question.layer;
    const TensorId scores =
        question.class_index ? logit_of(model, *question.class_index).tensor : logits_of(model);
    if (const std::optional<TensorId> last = last_maps_of(model, scores)) return *last;
    throw InputError(fmt::format(
        "Grad-CAM weighs the maps that a convolution makes for later layers, and {} has none",
        model.name));
}

bool has_top_class(const Model& model) {
    if (scores_of(model) != model.output()) return true;
    if (!gives_class_maps(model)) return model.gives_classes() || explainable_classes(model) == 1;
    // Coarser maps may be a detector's, whose channels hold boxes too.
    const MapLayout scores = model.graph->tensors[scores_of(model)].layout();
    return scores.channels == 1 || scores.plane() >= model.input().layout().plane();
}

OcclusionSizes default_occlusion(const Model& model) {
    const MapLayout input = model.input().layout();
    const int stride = std::max(1, (std::max(input.height, input.width) + 16) / 32);
    return {7 * stride, stride};
}

void check_question(const Model& model, const Question& question) {
    const Method method = question.method;
    const bool needs_picture = method == Method::Maximize || method == Method::Top9;
    if (!model.takes_images() &&
        (needs_picture || model.input().shape.size() != 4 || model.input().layout().is_vector())) {
        throw InputError(fmt::format(
            "explanations are pictures of the input, and {} takes {}, which is no image",
            model.name, format_shape(model.input().shape)));
    }
    if (is_about_class(question)) check_class(model, question);
    check_unit(*model.graph, question);
    if (method == Method::GradCam) check_gradcam(model, question);
    if (method != Method::GradCam && method != Method::Occlusion && question.layer &&
        question.class_index) {
        throw InputError("this method explains a class or a layer's channel, not both at once");
    }
}

}  // namespace convscope
