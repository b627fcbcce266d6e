// --figure with --methods
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/explanations.hpp"
#include "app/cli/modes.hpp"
#include "engine/data/inputs.hpp"
#include "engine/figures/figure_file.hpp"
#include "engine/figures/method_grid.hpp"
#include "engine/model/input.hpp"

namespace convscope::app {

ExitStatus run_method_figure(const Options& options) {
    const Model model = load_model_aloud(options.launch);
    const ExplainRequest request = aim_from(options, model);
    const std::vector<Path>& inputs = options.launch.inputs;
    MethodGrid grid(model, choose_device_aloud(options.launch), options.methods,
                    inputs.empty() ? std::vector{first_sample_for(model)} : expand_inputs(inputs),
                    request);
    while (grid.advance()) show_progress(grid.progress());
    show_progress(1);
    for (const std::string& warning : grid.warnings()) tell(warning);
    write_figure(options.target, std::vector{grid.as_page(options.figure)}, options.figure);
    print_written(options.target, options.json);
    return ExitStatus::Fine;
}

}  // namespace convscope::app
