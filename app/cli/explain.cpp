// --explain, and its benchmark
#include <algorithm>
#include <chrono>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/explanations.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/data/inputs.hpp"
#include "engine/explain/method.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/model/input.hpp"
#include "engine/runtime/time_in_passes.hpp"

namespace convscope::app {
namespace {

Tensor input_for(const Options& options, const Model& model) {
    const std::vector<Path>& given = options.launch.inputs;
    const ExplainInput kind = options.request.method->input;
    // A scan reads its own photos, and a synthesised picture's values must be stated.
    if (kind == ExplainInput::Photos) return zeros_for(model);
    if (kind == ExplainInput::Synthesised && model.unstated.values)
        require_preprocessing(model, first_sample_for(model), read_image(first_sample_for(model)));
    if (given.empty()) return load_input(first_sample_for(model), with_stand_ins(model));
    const std::vector<Path> files = expand_inputs(given);
    if (files.size() > 1 && options.mode == Mode::Explain)
        throw FileError(given.front(), "this holds many inputs; give --out FOLDER");
    return load_input(files.front(), model);
}

}  // namespace

ExitStatus run_explain(const Options& options) {
    const Model model = load_model_aloud(options.launch);
    const ExplainRequest request = request_from(options, model);
    const Tensor input = input_for(options, model);
    ExplainContext context(model, choose_device(options.launch.device));
    std::unique_ptr<ExplainJob> job = start_job(context, request, input);
    choose_device_aloud(options.launch);
    const ExplainResult result = run_to_end(std::move(job), show_progress);
    show_progress(1);

    const Figure explanation = render_figure(model, input, result);
    for (const std::string& warning : explanation.warnings) tell(warning);
    write_explanation(options.out, model, result, explanation);
    if (options.json) {
        print_json(explanation_json(options, options.out, model, result));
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
    std::vector<double> shares;
    const auto once = [&] {
        const TimeInPasses passes;
        const Clock::time_point start = Clock::now();
        context.forget_pass();  // So that the forward pass is timed too.
        const ExplainResult result = run_to_end(start_job(context, request, input));
        const std::chrono::duration<double, std::micro> time = Clock::now() - start;
        if (const auto* gallery = std::get_if<Gallery>(&result.kind))
            photos = gallery->photos_scanned;
        shares.push_back(passes.microseconds() / time.count());
        return time.count();
    };
    once();
    shares.clear();
    std::vector<double> times;
    const auto end = Clock::now() + std::chrono::duration<double>(options.seconds);
    while (times.empty() || Clock::now() < end) times.push_back(once());

    const std::string_view method = request.method->name;
    const double median = quantile(times, 0.5);
    const double in_passes = quantile(shares, 0.5);
    if (options.json) {
        print_json({{"device", device_key(context.device())},
                    {"method", method},
                    {"samples", times.size()},
                    {"median_us", median},
                    {"share_in_passes", in_passes},
                    {"photos", photos},
                    {"kernels", Json::array()}});
    } else {
        const std::string rate =
            photos > 0 ? fmt::format(", {:.0f} photos a second", photos * 1e6 / median) : "";
        print("{}: {}{}, {:.0f}% of it in the network's passes ({})\n", method,
              format_duration(median), rate, 100 * in_passes, device_title(context.device()));
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
