#include "app/cli/explanations.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "engine/base/errors.hpp"
#include "engine/data/class_finder.hpp"
#include "engine/explain/method.hpp"
#include "engine/image/codecs/codec.hpp"

namespace convscope::app {
namespace {

NamedTensors arrays_of(const ExplainResult& result, const TensorDesc& input) {
    if (const auto* grid = std::get_if<ScoreGrid>(&result.kind)) {
        if (!result.class_index) return {{"map", result.map}, {"activations", grid->activations}};
        return {
            {"map", result.map}, {"winners", grid->winners}, {"activations", grid->activations}};
    }
    if (std::holds_alternative<Heatmap>(result.kind)) return {{"map", result.map}};
    const auto* gallery = std::get_if<Gallery>(&result.kind);
    if (!gallery) return {{"map", input.in_model_order(result.map)}};

    const auto count = std::ssize(gallery->patches);
    Tensor deconvs{gallery->patches.empty() ? Shape{0} : gallery->patches[0].deconv.shape, {}};
    deconvs.shape[0] = count;
    Tensor activations{{count}, {}};
    Tensor fields{{count, 4}, {}};
    for (const Patch& patch : gallery->patches) {
        deconvs.values.insert(deconvs.values.end(), patch.deconv.values.begin(),
                              patch.deconv.values.end());
        activations.values.push_back(patch.activation);
        for (const int edge :
             {patch.field.top, patch.field.left, patch.field.bottom, patch.field.right}) {
            fields.values.push_back(static_cast<float>(edge));
        }
    }
    return {{"map", count > 0 ? input.in_model_order(deconvs) : deconvs},
            {"activations", activations},
            {"fields", fields}};
}

}  // namespace

ExplainRequest request_from(const Options& options, const Model& model) {
    ExplainRequest request = options.request;
    if (options.layer) request.layer = model.find_layer(*options.layer);
    request.channel = options.channel;
    if (options.class_name) request.class_index = class_meant_by(model, *options.class_name);
    request.ablations = ablations_in(model, options.launch.ablations);
    if ((request.channel || options.place) && !request.layer) request.layer = default_layer(model);
    if (options.place) {
        const TensorDesc& layer = model.graph->tensors[request.layer.value()];
        const MapLayout layout = layer.layout();
        const auto [row, column] = *options.place;
        if (row >= layout.height || column >= layout.width) {
            throw InputError(fmt::format("--at: {} has {} rows and {} columns", layer.name,
                                         layout.height, layout.width));
        }
        request.position = row * layout.width + column;
    }
    if (request.method->input == ExplainInput::Photos) request.photos = options.launch.inputs;
    check_request(model, request);
    return request;
}

void write_explanation(const Path& file, const Model& model, const ExplainResult& result,
                       const Figure& figure) {
    if (extension_of(file) == ".npz") {
        write_npz(file, arrays_of(result, model.input()));
    } else {
        write_png(file, as_one_picture(figure));
    }
}

Json explanation_json(const Options& options, const Path& file, const Model& model,
                      const ExplainResult& result) {
    const Unit& unit = result.unit;
    Json json{
        {"file", file.string()},
        {"method", options.request.method->name},
        {"layer", model.graph->tensors[unit.tensor].name},
        {"channel", std::holds_alternative<Heatmap>(result.kind) ? Json() : Json(unit.channel)},
        {"class", result.class_index ? Json(*result.class_index) : Json()}};
    if (const auto* gallery = std::get_if<Gallery>(&result.kind)) {
        Json patches = Json::array();
        for (const Patch& patch : gallery->patches)
            patches.push_back({{"input", patch.file.string()}, {"activation", patch.activation}});

        json.update({{"patches", patches}, {"skipped", gallery->skipped}});
    } else {
        const auto [low, high] = std::ranges::minmax(result.map.values);
        json["range"] = {low, high};
    }
    return json;
}

}  // namespace convscope::app
