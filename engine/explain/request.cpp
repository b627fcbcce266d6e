#include "engine/explain/request.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/graph/last_maps.hpp"
#include "engine/graph/structure.hpp"

namespace convscope {
namespace {

void check_unit(const Graph& graph, const ExplainRequest& request) {
    if (!request.layer) {
        if (request.channel || request.position)
            throw InputError("a channel needs its layer; give --layer");
        return;
    }
    const TensorDesc& layer = graph.tensors[*request.layer];
    if (layer.count() == 0) throw InputError(layer.name + " is empty");
    if (request.channel.value_or(0) >= layer.layout().channels) {
        throw InputError(fmt::format("{} has channels 0 to {}, and no {}", layer.name,
                                     layer.layout().channels - 1, *request.channel));
    }
    if (request.position.value_or(0) >= layer.layout().plane())
        throw InputError("that place lies outside " + layer.name);
}

bool is_about_class(const ExplainRequest& request) {
    if (request.class_index || request.method == Method::GradCam) return true;
    return !request.layer && request.method != Method::Deconv && request.method != Method::Top9;
}

void check_class(const Model& model, const ExplainRequest& request) {
    const int classes = explainable_classes(model);
    const TensorDesc& scores = model.graph->tensors[scores_of(model)];
    const std::string gives = fmt::format("{} gives {}", model.name, format_shape(scores.shape));
    const std::string_view otherwise = request.method == Method::GradCam
                                           ? "; --layer names the maps to weigh"
                                           : ", or name a unit with --layer and --channel";
    if (classes == 0) {
        throw InputError(fmt::format(
            "{}, which is not a score for each class; name a tensor of scores with --output and "
            "one of its channels with --class{}",
            gives, otherwise));
    }
    if (request.class_index >= classes) {
        throw InputError(fmt::format("{} has classes 0 to {}, and no {}", model.name, classes - 1,
                                     request.class_index.value_or(0)));
    }
    if (!request.class_index && !has_top_class(model)) {
        throw InputError(
            fmt::format("{}, which has no top class; name one of its {} {} with --class{}", gives,
                        classes, gives_class_maps(model) ? "channels" : "values", otherwise));
    }
}

void check_gradcam(const Model& model, const ExplainRequest& request) {
    const TensorId layer = gradcam_layer(model, request);
    if (!has_maps(*model.graph, layer)) {
        const TensorDesc& info = model.graph->tensors[layer];
        throw InputError(fmt::format(
            "Grad-CAM needs a layer with maps, and {} has none{}", info.name,
            info.layout().is_vector() ? "" : "; tokens and rows cannot be shown on the picture"));
    }
    if (request.channel)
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

TensorId gradcam_layer(const Model& model, const ExplainRequest& request) {
    if (request.layer) return *request.layer;
    const TensorId scores =
        request.class_index ? logit_of(model, *request.class_index).tensor : logits_of(model);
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

void check_request(const Model& model, const ExplainRequest& request) {
    const Method method = request.method;
    const bool needs_picture = method == Method::Maximize || method == Method::Top9;
    if (!model.takes_images() &&
        (needs_picture || model.input().shape.size() != 4 || model.input().layout().is_vector())) {
        throw InputError(fmt::format(
            "explanations are pictures of the input, and {} takes {}, which is no image",
            model.name, format_shape(model.input().shape)));
    }
    if (is_about_class(request)) check_class(model, request);
    check_unit(*model.graph, request);
    if (method == Method::GradCam) check_gradcam(model, request);
    if (method != Method::GradCam && method != Method::Occlusion && request.layer &&
        request.class_index) {
        throw InputError("this method explains a class or a layer's channel, not both at once");
    }
}

}  // namespace convscope
