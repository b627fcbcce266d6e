#include <chrono>

#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/junit.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"

namespace convscope::app {

ExitStatus run_compare(const Options& options) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    const RunOptions& launch = options.launch;
    const Model model = load_model_aloud(launch);
    const Model other =
        load_other_model(options.other_model.value(), model, launch.settings, launch.is_partial);
    for (const std::string& warning : other.warnings()) tell(warning);
    if (launch.inputs.empty() && !model.takes_images())
        throw InputError("--compare needs an INPUT after OTHER.onnx");
    const OpenedSet set = open_inputs(launch.inputs.empty() ? samples_for(model) : launch.inputs,
                                      model, options.folder_order);
    if (!set.why_unlabelled.empty()) tell("the labels are not used; " + set.why_unlabelled);

    PairOptions pairing{pass_options_for(launch, model)};
    for (const std::string& layer : options.kept_in_float)
        pairing.kept_in_float.insert(model.find_layer(layer));
    SetComparer comparer(model, other, set.dataset, pairing, tell);
    while (comparer.advance()) show_progress(comparer.progress());
    show_progress(1);
    const ModelDiff& diff = comparer.diff();
    const double min_snr = options.min_snr.value_or(diff.pair->usual_min_snr());
    const CompareReport report{diff,
                               set.dataset.files,
                               choose_device_aloud(launch),
                               min_snr,
                               diff.first_departure(min_snr),
                               std::chrono::duration<double>(Clock::now() - start).count()};
    if (options.junit) write_junit(*options.junit, report);
    tell_left_out(diff.left_out);
    if (options.json) {
        print_json(json_report(report));
    } else {
        print("{}", text_report(report));
    }
    if (report.departure) return ExitStatus::VerificationFailed;
    return diff.left_out == 0 ? ExitStatus::Fine : ExitStatus::BadInput;
}

}  // namespace convscope::app
