// --explain, and its benchmark
#include <algorithm>
#include <chrono>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/explain/method.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/model/input.hpp"
#include "engine/render/figure.hpp"

namespace convscope::app {
namespace {

ExplainRequest request_from(const Options& options, const Model& model) {
    ExplainRequest request = options.request;
    if (options.layer) request.layer = model.find_layer(*options.layer);
    request.channel = options.channel;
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

Tensor input_for(const Options& options, const Model& model) {
    const std::vector<Path>& given = options.launch.inputs;
    const ExplainInput kind = options.request.method->input;
    // A scan reads its own photos, and a synthesised picture's values must be stated.
    if (kind == ExplainInput::Photos) return zeros_for(model);
    if (kind == ExplainInput::Synthesised && model.unstated.values)
        require_preprocessing(model, first_sample_for(model), read_image(first_sample_for(model)));
    return given.empty() ? load_input(first_sample_for(model), with_stand_ins(model))
                         : load_input(given.front(), model);
}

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

Json explanation_json(const Options& options, const Model& model, const ExplainResult& result) {
    const Unit& unit = result.unit;
    Json json{
        {"file", options.out.string()},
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

}  // namespace

ExitStatus run_explain(const Options& options) {
    const Model model = load_model_aloud(options.launch);
    const ExplainRequest request = request_from(options, model);
    const Tensor input = input_for(options, model);
    ExplainContext context(model, choose_device(options.launch.device));
    const std::unique_ptr<ExplainJob> job = start_job(context, request, input);
    choose_device_aloud(options.launch);
    while (job->advance()) show_progress(job->result().progress);
    show_progress(1);

    const ExplainResult result = job->result();
    const Figure explanation = render_figure(model, input, result);
    for (const std::string& warning : explanation.warnings) tell(warning);
    if (extension_of(options.out) == ".npz") {
        write_npz(options.out, arrays_of(result, model.input()));
    } else {
        write_png(options.out, as_one_picture(explanation));
    }
    if (options.json) {
        print_json(explanation_json(options, model, result));
        return ExitStatus::Fine;
    }
    print("wrote {}: {}\n", printable(options.out.native()), printable(explanation.summary));
    for (const Picture& picture : explanation.pictures) print("  {}\n", printable(picture.caption));
    for (const auto& [rgb, label] : explanation.legend)
        print("  #{:02x}{:02x}{:02x} {}\n", rgb[0], rgb[1], rgb[2], printable(label));
    return ExitStatus::Fine;
}

ExitStatus run_explain_bench(const Options& options) {
    using Clock = std::chrono::steady_clock;
    const Model model = load_model_aloud(options.launch);
    ExplainRequest request = request_from(options, model);
    request.uses_cache = false;
    const Tensor input = input_for(options, model);
    ExplainContext context(model, choose_device_aloud(options.launch));
    int photos = 0;
    const auto once = [&] {
        const Clock::time_point start = Clock::now();
        context.forget_pass();  // So that the forward pass is timed too.
        const std::unique_ptr<ExplainJob> job = start_job(context, request, input);
        while (job->advance()) {
        }
        if (const auto* gallery = std::get_if<Gallery>(&job->result().kind))
            photos = gallery->photos_scanned;
        return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
    };
    once();
    std::vector<double> times;
    const auto end = Clock::now() + std::chrono::duration<double>(options.seconds);
    while (times.empty() || Clock::now() < end) times.push_back(once());

    const std::string_view method = request.method->name;
    const double median = quantile(times, 0.5);
    if (options.json) {
        print_json({{"device", device_key(context.device())},
                    {"method", method},
                    {"samples", times.size()},
                    {"median_us", median},
                    {"photos", photos},
                    {"kernels", Json::array()}});
    } else {
        const std::string rate =
            photos > 0 ? fmt::format(", {:.0f} photos a second", photos * 1e6 / median) : "";
        print("{}: {}{} ({})\n", method, format_duration(median), rate,
              device_title(context.device()));
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
