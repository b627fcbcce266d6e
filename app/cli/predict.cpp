#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/errors.hpp"
#include "engine/data/inputs.hpp"
#include "engine/model/input.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope::app {
namespace {

Json as_json(const Path& input, const Model& model, std::span<const Prediction> top) {
    Json classes = Json::array();
    for (const Prediction& prediction : top) {
        classes.push_back({{"index", prediction.index},
                           {"label", model.label(prediction.index)},
                           {"probability", prediction.probability}});
    }
    return {{"input", input.string()}, {"top", classes}};
}

std::string why_no_classes(const Model& model) {
    const TensorDesc& output = model.graph->tensors[model.output()];
    return fmt::format(
        "'{}' is {}, and not classes; these are its largest values, and --export writes them all{}",
        output.name, model.card.is_embedding ? "an embedding" : format_shape(output.shape),
        model.card.is_embedding ? "; with --labels or --output-kind logits, they are classes" : "");
}

}  // namespace

ExitStatus run_predict(const Options& options) {
    const std::vector<Path> files = expand_inputs(options.launch.inputs);
    const Model model = load_model_aloud(options.launch);
    const std::vector<Ablation> ablations = ablations_in(model, options.launch.ablations);
    std::optional<Runner> runner;  // Made once there is something to run.
    std::size_t left_out = 0;
    for (const Path& file : files) {
        if (std::ferror(stdout) != 0) break;
        try {
            const Tensor input = load_input(file, model);
            if (!runner) {
                if (!model.gives_classes()) tell(why_no_classes(model));
                runner.emplace(make_plan(model.graph, choose_device_aloud(options.launch),
                                         {.keep = tensors_to_keep({model.output()}, ablations),
                                          .precision = options.launch.precision}));
            }
            const Tensor output = model.graph->tensors[model.output()].in_model_order(
                runner->run(input.values, ablations)->read(model.output()));
            if (const auto fault = output_fault(output.values, model))
                throw FileError(file, *fault);
            const auto top = top_predictions(output.values, model, options.launch.top);
            if (options.json) {
                print_json(as_json(file, model, top));
            } else {
                print_predictions(file, model, top);
            }
        } catch (const FileError& error) {
            // One bad file in a folder should not cost the user the others.
            tell(error.what());
            ++left_out;
        }
    }
    if (files.size() > 1) tell_left_out(left_out);
    return left_out == 0 ? ExitStatus::Fine : ExitStatus::BadInput;
}

}  // namespace convscope::app
