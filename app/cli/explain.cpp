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

Question question_from(const Options& options, const Model& model) {
    Question question = options.question;
    if (options.window.layer) question.layer = model.find_layer(*options.window.layer);
    question.channel = options.window.channel;
    if ((question.channel || options.place) && !question.layer)
        question.layer = default_layer(model);
    if (options.place) {
        const TensorInfo& layer = model.graph->tensors[question.layer.value()];
        const MapLayout layout = layer.layout();
        const auto [row, column] = *options.place;
        if (row >= layout.height || column >= layout.width) {
            throw InputError(fmt::format("--at: {} has {} rows and {} columns", layer.name,
                                         layout.height, layout.width));
        }
        question.position = row * layout.width + column;
    }
    if (question.method == Method::Top9) question.photos = options.launch.inputs;
    check_question(model, question);
    return question;
}

Tensor input_for(const Options& options, const Model& model) {
    const std::vector<Path>& given = options.launch.inputs;
    const Method method = options.question.method;
    // A scan reads its own photos, and `maximize` makes a picture, whose values must be stated.
    if (method == Method::Top9) return zeros_for(model);
    if (method == Method::Maximize && model.unstated.values)
        require_preprocessing(model, first_sample_for(model), read_image(first_sample_for(model)));
    return given.empty() ? load_input(first_sample_for(model), with_stand_ins(model))
                         : load_input(given.front(), model);
}

NamedTensors arrays_of(const Answer& answer, const TensorInfo& input) {
    if (answer.method == Method::Occlusion) {
        if (!answer.class_index) return {{"map", answer.map}, {"activations", answer.activations}};
        return {
            {"map", answer.map}, {"winners", answer.winners}, {"activations", answer.activations}};
    }
    if (answer.method == Method::GradCam) return {{"map", answer.map}};
    if (answer.method != Method::Top9) return {{"map", input.in_model_order(answer.map)}};
    const auto count = std::ssize(answer.patches);
    Tensor deconvs{answer.patches.empty() ? Shape{0} : answer.patches[0].deconv.shape, {}};
    deconvs.shape[0] = count;
    Tensor activations{{count}, {}};
    Tensor fields{{count, 4}, {}};
    for (const Patch& patch : answer.patches) {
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

Json as_json(const Options& options, const Model& model, const Answer& answer) {
    const Unit& unit = answer.unit.value();
    Json patches = Json::array();
    for (const Patch& patch : answer.patches)
        patches.push_back({{"input", patch.file.string()}, {"activation", patch.activation}});
    Json result{{"file", options.out.string()},
                {"method", kMethodNames[static_cast<int>(answer.method)]},
                {"layer", model.graph->tensors[unit.tensor].name},
                {"channel", answer.method == Method::GradCam ? Json() : Json(unit.channel)},
                {"class", answer.class_index ? Json(*answer.class_index) : Json()}};
    if (answer.method == Method::Top9) {
        result.update({{"patches", patches}, {"skipped", answer.skipped}});
    } else {
        const auto [low, high] = std::ranges::minmax(answer.map.values);
        result["range"] = {low, high};
    }
    return result;
}

}  // namespace

ExitStatus run_explain(const Options& options) {
    const Model model = load_model_aloud(options.launch);
    const Question question = question_from(options, model);
    const Tensor input = input_for(options, model);
    Lab lab(model, choose_device(options.launch.device));
    const std::unique_ptr<Job> job = start_job(lab, question, input);
    choose_device_aloud(options.launch);
    while (job->advance()) show_progress(job->progress());
    show_progress(1);

    const Answer answer = job->answer();
    const Explanation explanation = present(model, input, answer);
    for (const std::string& warning : explanation.warnings) tell(warning);
    if (extension_of(options.out) == ".npz") {
        write_npz(options.out, arrays_of(answer, model.input()));
    } else {
        write_png(options.out, as_one_picture(explanation));
    }
    if (options.json) {
        print_json(as_json(options, model, answer));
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
    Question question = question_from(options, model);
    question.uses_cache = false;
    const Tensor input = input_for(options, model);
    Lab lab(model, choose_device_aloud(options.launch));
    int photos = 0;
    const auto once = [&] {
        const Clock::time_point start = Clock::now();
        lab.forget_pass();  // So that the forward pass is timed too.
        const std::unique_ptr<Job> job = start_job(lab, question, input);
        while (job->advance()) {
        }
        photos = job->answer().photos_scanned;
        return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
    };
    once();
    std::vector<double> times;
    const auto end = Clock::now() + std::chrono::duration<double>(options.seconds);
    while (times.empty() || Clock::now() < end) times.push_back(once());

    const std::string_view method = kMethodNames[static_cast<int>(question.method)];
    const double median = quantile(times, 0.5);
    if (options.json) {
        print_json({{"device", device_key(lab.device())},
                    {"method", method},
                    {"samples", times.size()},
                    {"median_us", median},
                    {"photos", photos},
                    {"kernels", Json::array()}});
    } else {
        const std::string rate =
            photos > 0 ? fmt::format(", {:.0f} photos a second", photos * 1e6 / median) : "";
        print("{}: {}{} ({})\n", method, format_duration(median), rate, device_title(lab.device()));
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
