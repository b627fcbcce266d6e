#include "app/cli/explanations.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "app/cli/task_reports.hpp"
#include "engine/explain/method.hpp"
#include "engine/image/codecs/codec.hpp"

namespace convscope::app {

ExplainRequest aim_from(const Options& options, const Model& model) {
    ExplainRequest request = options.request;
    request.ablations = ablations_in(model, options.launch.ablations);
    check_task_flags(options, model);
    if (model.detector) request.task.thresholds = options.thresholds_for(model);
    request.task.other_embedding = other_embedding(options, model);
    request.task.other_name = options.similar_to.value_or("").filename();
    aim(request, model,
        {options.layer, options.channel, options.place, options.class_name, options.versus});
    return request;
}

ExplainRequest request_from(const Options& options, const Model& model) {
    ExplainRequest request = aim_from(options, model);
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
    if (result.subject) json["subject"] = result.subject->words;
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
