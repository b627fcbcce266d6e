#include "engine/explain/request.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/data/class_finder.hpp"
#include "engine/explain/method.hpp"
#include "engine/graph/last_maps.hpp"
#include "engine/graph/structure.hpp"
#include "engine/model/tasks/embedding.hpp"

namespace convscope {
namespace {

void check_unit(const Graph& graph, const ExplainRequest& request) {
    if (!request.layer) {
        if (request.channel || request.position)
            throw InputError("a channel needs its layer; give --layer");
        return;
    }
    const TensorDesc& layer = graph.tensors[*request.layer];
    if (layer.count() == 0) throw InputError(layer.label() + " is empty");
    if (request.channel.value_or(0) < 0 || request.channel.value_or(0) >= layer.layout().channels) {
        throw InputError(fmt::format("{} has channels 0 to {}, and no {}", layer.label(),
                                     layer.layout().channels - 1, *request.channel));
    }
    if (request.position.value_or(0) >= layer.layout().plane())
        throw InputError("that place lies outside " + layer.label());
}

bool is_about_class(const ExplainRequest& request) {
    const TargetKind kind = request.method->target;
    if (kind == TargetKind::None) return false;
    if (request.aims_at_output() || kind == TargetKind::ClassAtLayer) return true;
    return !request.layer && request.method->prefers_class();
}

void check_task_aim(const Model& model, const ExplainRequest& request) {
    const TaskAim& aim = request.task;
    if (aim.box && !model.detector)
        throw InputError(
            fmt::format("--box: {} is not known to be a detector; give --head", model.name));
    if (!aim.region.empty() && (model.task != Task::Segment || !model.takes_images()))
        throw InputError("a region is for the segmentation of a picture");
    if (!aim.other_embedding.empty() && model.task != Task::Embed)
        throw InputError(fmt::format(
            "--similar-to: {} is not known to give embeddings; give --task embed", model.name));
    if (request.class_index && (aim.box || !aim.other_embedding.empty()))
        throw InputError("a box or a similarity is the target already; leave out --class");
    if (request.versus && (model.detector || !aim.other_embedding.empty() || *request.versus < 0 ||
                           *request.versus >= explainable_classes(model)))
        throw InputError("--versus contrasts two classes of a classifier or a segmenter");
    if (request.method->target == TargetKind::None && (request.aims_at_output() || request.layer))
        throw InputError(fmt::format("{} is about no class, box or layer", request.method->title));
}

void check_class(const Model& model, const ExplainRequest& request) {
    if (model.detector || !request.task.other_embedding.empty()) return;
    if (model.task == Task::Embed && !request.class_index)
        throw InputError(
            fmt::format("{} gives an embedding, which has no top class; name a picture with "
                        "--similar-to, or a value with --class",
                        model.name));
    const int classes = explainable_classes(model);
    const TensorDesc& scores = model.graph->tensors[scores_of(model)];
    const std::string gives = fmt::format("{} gives {}", model.name, format_shape(scores.shape));
    const std::string_view otherwise = request.method->target == TargetKind::ClassAtLayer
                                           ? "; --layer names the maps to weigh"
                                           : ", or name a unit with --layer and --channel";
    if (classes == 0) {
        throw InputError(fmt::format(
            "{}, which is not a score for each class; name a tensor of scores with --output and "
            "one of its channels with --class{}",
            gives, otherwise));
    }
    if (request.class_index.value_or(0) < 0 || request.class_index >= classes) {
        throw InputError(fmt::format("{} has classes 0 to {}, and no {}", model.name, classes - 1,
                                     request.class_index.value_or(0)));
    }
    if (!request.class_index && !has_top_class(model)) {
        throw InputError(
            fmt::format("{}, which has no top class; name one of its {} {} with --class{}", gives,
                        classes, gives_class_maps(model) ? "channels" : "values", otherwise));
    }
}

void check_cam(const Model& model, const ExplainRequest& request) {
    if (model.detector && !request.layer) return;  // The box chooses the scale.
    const TensorId layer = cam_layer(model, request);
    if (!has_maps(*model.graph, layer)) {
        const TensorDesc& info = model.graph->tensors[layer];
        throw InputError(fmt::format(
            "{} needs a layer with maps, and {} has none{}", request.method->title, info.label(),
            info.layout().is_vector() ? "" : "; its rows have no place on the picture"));
    }
    if (request.channel)
        throw InputError(fmt::format("{} uses all of a layer's channels; leave out --channel",
                                     request.method->title));
}

/// The last feature maps before `scores`, if any. Throws an InputError if the choice is unclear.
std::optional<TensorId> last_maps_of(const Model& model, TensorId scores) {
    const LastMaps last = last_maps_before(*model.graph, scores);
    if (last.tokens) {
        throw InputError(
            fmt::format("the last layers of {} hold tokens, as in a transformer, whose places on "
                        "the picture are not known; use gradient, integrated or occlusion, or name "
                        "an earlier layer with --layer",
                        model.name));
    }
    if (last.layers.empty()) return std::nullopt;
    if (last.layers.size() == 1) return last.layers[0];
    std::vector<std::string> names;
    names.reserve(last.layers.size());
    for (const TensorId layer : last.layers) names.push_back(model.graph->tensors[layer].label());
    throw InputError(fmt::format("several layers feed the output of {}; name one with --layer: {}",
                                 model.name, fmt::join(names, ", ")));
}

}  // namespace

TensorId default_layer(const Model& model) {
    if (model.detector) {
        if (const auto shared = last_shared_maps(*model.graph, detection_tensors(model)))
            return *shared;
    }
    return last_maps_of(model, scores_of(model)).value_or(logits_of(model));
}

TensorId cam_layer(const Model& model, const ExplainRequest& request) {
    if (request.layer) return *request.layer;
    TensorId scores =
        request.class_index ? logit_of(model, *request.class_index).tensor : logits_of(model);
    if (!request.task.other_embedding.empty()) scores = embedding_tensor(model);
    if (const std::optional<TensorId> last = last_maps_of(model, scores)) return *last;
    throw InputError(
        fmt::format("{} weighs the maps that a convolution makes for later layers, and {} has none",
                    request.method->title, model.name));
}

int occlusion_stride(const Model& model) {
    const MapLayout input = model.input().layout();
    return std::max(1, (std::max(input.height, input.width) + 16) / 32);
}

int occlusion_side(const Model& model) {
    return 7 * occlusion_stride(model);
}

void aim(ExplainRequest& request, const Model& model, const NamedTarget& target) {
    if (target.layer) request.layer = model.find_layer(*target.layer);
    request.channel = target.channel;
    if (target.class_name) request.class_index = class_meant_by(model, *target.class_name);
    if (target.versus) request.versus = class_meant_by(model, *target.versus);
    if ((request.channel || target.place) && !request.layer) request.layer = default_layer(model);
    if (!target.place) return;
    const TensorDesc& layer = model.graph->tensors[request.layer.value()];
    const MapLayout layout = layer.layout();
    const auto [row, column] = *target.place;
    if (row < 0 || row >= layout.height || column < 0 || column >= layout.width) {
        throw InputError(fmt::format("--at: {} has {} rows and {} columns", layer.name,
                                     layout.height, layout.width));
    }
    request.position = row * layout.width + column;
}

void check_request(const Model& model, const ExplainRequest& request) {
    const TargetKind kind = request.method->target;
    const bool needs_picture = request.method->input != ExplainInput::Given;
    const MapLayout input = model.input().layout();
    const bool can_be_drawn = input.is_signal || input.depth > 1 ||
                              (model.input().shape.size() == 4 && !input.is_vector());
    if (!model.takes_images() && (needs_picture || !can_be_drawn)) {
        throw InputError(fmt::format(
            "explanations are pictures of the input, and {} takes {}, which is no image",
            model.name, format_shape(model.input().shape)));
    }
    for (const auto& [name, value] : request.options) {
        const auto option = std::ranges::find(request.method->options, name, &MethodOption::name);
        if (option != request.method->options.end() && (value < 1 || value > option->most))
            throw InputError(
                fmt::format("{} is from 1 to {}, and not {}", name, option->most, value));
    }
    if (const std::optional<std::string> obstacle = request.method->obstacle_for(model))
        throw InputError(*obstacle);
    check_task_aim(model, request);
    if (is_about_class(request)) check_class(model, request);
    check_unit(*model.graph, request);
    if (kind == TargetKind::ClassAtLayer) check_cam(model, request);
    if (!request.method->needs_class() && request.layer && request.aims_at_output()) {
        throw InputError("this method explains a class or a layer's channel, not both at once");
    }
}

}  // namespace convscope
