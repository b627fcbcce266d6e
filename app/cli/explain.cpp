// --explain, and its benchmark
#include <algorithm>
#include <chrono>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/explain/context.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/model/input.hpp"
#include "engine/render/figure.hpp"

namespace convscope::app {
namespace {

ExplainRequest request_from(const Options& options, const Model& model) {
    ExplainRequest request = options.request;
    if (options.window.layer) request.layer = model.find_layer(*options.window.layer);
    request.channel = options.window.channel;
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
    if (request.method == Method::Top9) request.photos = options.launch.inputs;
    check_request(model, request);
    return request;
}

Tensor input_for(const Options& options, const Model& model) {
    const std::vector<Path>& given = options.launch.inputs;
    const Method method = options.request.method;
    // A scan reads its own photos, and `maximize` makes a picture, whose values must be stated.
    if (method == Method::Top9) return zeros_for(model);
    if (method == Method::Maximize && model.unstated.values)
        require_preprocessing(model, first_sample_for(model), read_image(first_sample_for(model)));
    return given.empty() ? load_input(first_sample_for(model), with_stand_ins(model))
                         : load_input(given.front(), model);
}

NamedTensors arrays_of(const ExplainResult& result, const TensorDesc& input) {
    if (result.method == Method::Occlusion) {
        if (!result.class_index) return {{"map", result.map}, {"activations", result.activations}};
        return {
            {"map", result.map}, {"winners", result.winners}, {"activations", result.activations}};
    }
    if (result.method == Method::GradCam) return {{"map", result.map}};
    if (result.method != Method::Top9) return {{"map", input.in_model_order(result.map)}};
    const auto count = std::ssize(result.patches);
    Tensor deconvs{result.patches.empty() ? Shape{0} : result.patches[0].deconv.shape, {}};
    deconvs.shape[0] = count;
    Tensor activations{{count}, {}};
    Tensor fields{{count, 4}, {}};
    for (const Patch& patch : result.patches) {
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
    const Unit& unit = result.unit.value();
    Json patches = Json::array();
    for (const Patch& patch : result.patches)
        patches.push_back({{"input", patch.file.string()}, {"activation", patch.activation}});
    Json json{{"file", options.out.string()},
              {"method", kMethodNames[static_cast<int>(result.method)]},
              {"layer", model.graph->tensors[unit.tensor].name},
              {"channel", result.method == Method::GradCam ? Json() : Json(unit.channel)},
              {"class", result.class_index ? Json(*result.class_index) : Json()}};
    if (result.method == Method::Top9) {
        json.update({{"patches", patches}, {"skipped", result.skipped}});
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
    while (job->advance()) show_progress(job->progress());
    show_progress(1);

    const ExplainResult result = job->result();
    const Explanation explanation = present(model, input, result);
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
        photos = job->result().photos_scanned;
        return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
    };
    once();
    std::vector<double> times;
    const auto end = Clock::now() + std::chrono::duration<double>(options.seconds);
    while (times.empty() || Clock::now() < end) times.push_back(once());

    const std::string_view method = kMethodNames[static_cast<int>(request.method)];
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
