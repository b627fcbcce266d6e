#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/data/inputs.hpp"
#include "engine/verify/reference.hpp"

namespace convscope::app {
namespace {

/// What is run: the inputs of a reference that is being renewed, and then the files.
struct Source {
    Model model;
    Reference old;
    int old_items = 0;
    std::vector<Path> files;
};

Source open_source(const RunOptions& launch) {
    std::vector<Path> others;
    std::vector<Path> references;
    for (const Path& input : launch.inputs)
        (is_reference(input) ? references : others).push_back(input);
    if (references.size() > 1) throw InputError("--export renews one reference at a time");
    const std::vector<Path> files = expand_inputs(others);
    if (references.empty()) {
        RunOptions expanded = launch;
        expanded.inputs = files;
        return {.model = load_model_aloud(expanded), .files = files};
    }
    auto [model, old] =
        load_with_reference(launch.model, references[0], launch.settings, launch.is_partial);
    const TensorDesc& input = model.input();
    const auto stored = old.arrays.find(input.name);
    if (stored == old.arrays.end()) {
        throw FileError(references[0], fmt::format("it lacks the model's input, '{}'", input.name));
    }
    const int items = items_in(stored->second.tensor.shape, input.shape);
    if (items == 0) {
        throw FileError(references[0], fmt::format("its input is {}, and the model takes {}",
                                                   format_shape(stored->second.tensor.shape),
                                                   format_shape(input.shape)));
    }
    return {std::move(model), std::move(old), items, files};
}

/// Those that are named, or else those that the old reference holds, or else all. The input always.
std::vector<TensorId> tensors_to_write(const Source& source,
                                       const std::vector<std::string>& layers) {
    const Graph& graph = *source.model.graph;
    std::vector<TensorId> tensors{Graph::kInput};
    for (const std::string& layer : layers) tensors.push_back(source.model.find_layer(layer));
    std::vector<std::string> gone;
    for (const auto& [name, stored] : source.old.arrays) {
        const std::optional<TensorId> tensor = graph.find(name);
        if (!tensor && std::ranges::count(outputs_in_tail(graph), name) == 0) gone.push_back(name);
        if (tensor && layers.empty()) tensors.push_back(*tensor);
    }
    if (!gone.empty())
        tell(
            fmt::format("not renewed, as the model has no such tensor: {}", fmt::join(gone, ", ")));
    std::ranges::sort(tensors);
    tensors.erase(std::ranges::unique(tensors).begin(), tensors.end());
    return tensors.size() == 1 && layers.empty() ? named_tensors(graph) : tensors;
}

/// A renewed reference's own inputs come first.
Tensor input_numbered(const Source& source, int item) {
    const TensorDesc& input = source.model.input();
    return item < source.old_items
               ? item_of(source.old.arrays.at(input.name).tensor, item, input)
               : load_input(source.files[item - source.old_items], source.model);
}

void refuse_to_replace(const Path& file) {
    if (std::filesystem::exists(file))
        throw FileError(file, "it stays as it was, since not every input could be read");
}

}  // namespace

ExitStatus run_export(const Options& options) {
    Source source = open_source(options.launch);
    const Model& model = source.model;
    const TensorDesc& input = model.input();
    const std::vector<TensorId> tensors = tensors_to_write(source, options.layers);
    std::erase_if(source.old.arrays, [&](const auto& array) { return array.first != input.name; });
    const int all = source.old_items + static_cast<int>(source.files.size());
    require_within_limits(*model.graph, tensors, all);

    const bool has_tail = model.graph->tail && options.layers.empty();
    std::vector<TensorId> kept = tensors;
    if (has_tail) kept.insert(kept.end(), model.graph->outputs.begin(), model.graph->outputs.end());
    const std::vector<Ablation> ablations = ablations_in(model, options.launch.ablations);
    std::optional<Runner> runner;  // Made once there is something to run.
    int done = 0;
    const auto fill = [&](const AppendTensor& append) {
        for (int item = 0; item < all; ++item) {
            Tensor fed;
            try {
                fed = input_numbered(source, item);
            } catch (const FileError& error) {
                if (done == 0 && item == all - 1) throw;
                tell(error.what());
                continue;
            }
            if (!runner) {
                runner.emplace(make_plan(model.graph, choose_device_aloud(options.launch),
                                         {.keep = tensors_to_keep(kept, ablations),
                                          .precision = options.launch.precision}));
            }
            const std::shared_ptr<const Snapshot> run = runner->run(fed.values, ablations);
            append_run(*run, tensors, append);
            if (has_tail) append_tail(*run, append);
            ++done;
            show_progress(1.0 * item / all);
        }
        runner.reset();
        append_held_inputs(model, append);
        show_progress(1);
        if (done < all) refuse_to_replace(options.target);
    };
    write_npz(options.target, FileKind::Reference, fill, source.old.text);

    tell_left_out(all - done);
    if (options.json) {
        print_json({{"file", options.target.string()},
                    {"tensors", tensors.size()},
                    {"inputs", done},
                    {"skipped", all - done}});
    } else {
        print("wrote {} tensors{} to {}\n", tensors.size(),
              done > 1 ? fmt::format(" for {} inputs", done) : "",
              printable(options.target.native()));
    }
    return done == all ? ExitStatus::Fine : ExitStatus::BadInput;
}

}  // namespace convscope::app
