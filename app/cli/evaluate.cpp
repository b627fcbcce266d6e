#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/data/evaluation.hpp"

namespace convscope::app {

ExitStatus run_evaluate(const Options& options) {
    const Model model = load_model_aloud(options.launch);
    const Dataset dataset = open_dataset(options.target, model, options.folder_order);
    const auto total = static_cast<int>(dataset.labels.size());
    const Accuracy accuracy = evaluate(
        model, choose_device_aloud(options.launch), dataset,
        [total](int done) { show_progress(1.0 * done / total); }, tell, options.launch.precision);
    if (options.json) {
        print_json({{"count", accuracy.count},
                    {"top1", accuracy.top1},
                    {"top5", accuracy.top5},
                    {"skipped", accuracy.left_out}});
    } else {
        print("{} images: top-1 {:.2f}%, top-5 {:.2f}%{}\n", accuracy.count, 100 * accuracy.top1,
              100 * accuracy.top5,
              accuracy.left_out > 0 ? fmt::format("; {} left out", accuracy.left_out) : "");
    }
    return accuracy.left_out == 0 ? ExitStatus::Fine : ExitStatus::BadInput;
}

}  // namespace convscope::app
