#include "engine/model/hub/download.hpp"

#include <ranges>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {

ExitStatus run_download(const Options& options) {
    const std::optional<HubModel> model = find_in_hub(options.target);
    if (!model) {
        const std::vector<HubModel> all = hub_models();
        throw InputError(
            fmt::format("--download: '{}' is not one of {}", options.target.native(),
                        fmt::join(all | std::views::transform(&HubModel::name), ", ")));
    }
    if (!model->is_downloaded())
        tell(fmt::format("fetching {:.0f} MB from {}", model->bytes / 1e6, model->url()));
    download(
        *model,
        [&](std::int64_t bytes) {
            show_progress(1.0 * bytes / model->bytes);
            return true;
        },
        [](std::chrono::seconds time) {
            tell(fmt::format("the server is busy; trying again in {} s", time.count()));
        });
    show_progress(1);
    const std::string file = model->local_file();
    if (options.json) {
        print_json({{"name", model->name}, {"file", file}, {"bytes", model->bytes}});
    } else {
        print("{} is in {}; use it with --model {}\n", model->name, printable(file), model->name);
    }
    return ExitStatus::Fine;
}

}  // namespace convscope::app
