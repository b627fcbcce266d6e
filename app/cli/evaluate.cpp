#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/model/evaluation.hpp"

namespace convscope::app {

ExitStatus run_evaluate(const Options& options) {
    const Model model = load_model_aloud(options.launch);
    const Dataset dataset = open_dataset(options.target, model);
    const auto total = static_cast<int>(dataset.labels.size());
    const Accuracy accuracy = evaluate(
        model, choose_device_aloud(options.launch), dataset,
        [total](int done) { show_progress(1.0 * done / total); }, options.launch.precision);
    if (options.json) {
        print_json({{"count", accuracy.count}, {"top1", accuracy.top1}, {"top5", accuracy.top5}});
    } else {
        fmt::print("{} images: top-1 {:.2f}%, top-5 {:.2f}%\n", accuracy.count, 100 * accuracy.top1,
                   100 * accuracy.top5);
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
