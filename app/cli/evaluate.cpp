#include <cstdio>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/model/evaluation.hpp"

namespace convscope::app {
namespace {

/// Drawn only on a terminal. The cursor stays at the start, so the next line overwrites it.
void show_progress(int done, int total) {
    constexpr int kWidth = 24;
    if (isatty(STDERR_FILENO) == 0) return;
    const std::string bar(std::int64_t{kWidth} * done / total, '#');
    const std::string line = fmt::format("[{:<{}}] {}/{}", bar, kWidth, done, total);
    fmt::print(stderr, "{}\r", done < total ? line : std::string(line.size(), ' '));
}

}  // namespace

ExitStatus run_evaluate(const Options& options) {
    const Model model = load_model_aloud(options.launch.model);
    const Dataset dataset = open_dataset(options.target, model);
    const auto total = static_cast<int>(dataset.labels.size());
    const Accuracy accuracy = evaluate(model, choose_device_aloud(options.launch.device), dataset,
                                       [total](int done) { show_progress(done, total); });
    if (options.json) {
        print_json({{"count", accuracy.count}, {"top1", accuracy.top1}, {"top5", accuracy.top5}});
    } else {
        fmt::print("{} images: top-1 {:.2f}%, top-5 {:.2f}%\n", accuracy.count, 100 * accuracy.top1,
                   100 * accuracy.top5);
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
