#include "app/cli/outputs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/figures/figure_file.hpp"
#include "engine/io/npz.hpp"
#include "engine/model/input.hpp"

namespace convscope::app {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const Path& a, const Path& b) {
    std::error_code ignored;
    return fs::equivalent(a, b, ignored);
}

/// Whether it is a reference that is being renewed, or an individual that is being continued.
bool is_renewed(const Options& options, const Path& file) {
    if (options.mode == Mode::Evolve) return is_same_file(options.ancestor.value_or(""), file);
    return options.mode == Mode::Export && is_npz(file) &&
           std::ranges::any_of(options.launch.inputs,
                               [&](const Path& input) { return is_same_file(input, file); });
}

/// The files that the command names, and the pictures in its folders.
std::vector<Path> named_inputs(const Options& options) {
    std::vector<Path> files = options.launch.inputs;
    for (const Path& input : options.launch.inputs) {
        if (is_folder(input)) std::ranges::copy(inputs_in(input), std::back_inserter(files));
    }
    files.emplace_back(options.other_model.value_or(""));
    files.emplace_back(options.launch.model);
    files.push_back(options.launch.settings.labels_file.value_or(""));
    files.push_back(options.launch.card_file.value_or(""));
    files.push_back(options.reference.value_or(""));
    files.push_back(options.similar_to.value_or(""));
    for (const auto& [name, file] : options.launch.settings.inputs) files.push_back(file);
    if (options.mode == Mode::Train || options.mode == Mode::Evaluate)
        files.push_back(options.target);
    return files;
}

}  // namespace

std::optional<Output> output_of(const Options& options) {
    if (options.junit) return Output{*options.junit, FileKind::Report};
    if (options.trace) return Output{*options.trace, FileKind::Trace};
    if (options.mode == Mode::Export) return Output{options.target, FileKind::Reference};
    if (options.mode == Mode::Screenshot) return Output{options.target, FileKind::Screenshot};
    if (options.mode == Mode::Figure) return Output{options.target, figure_kind(options.target)};
    if (options.mode == Mode::Features) return Output{options.target, FileKind::Arrays};
    if (options.out.empty() || options.explains_into_folder()) return std::nullopt;
    if (options.mode == Mode::Evaluate) return Output{options.out, FileKind::Table};
    if (options.mode == Mode::Train) return Output{options.out, FileKind::Model};
    if (options.mode == Mode::Evolve) return Output{options.out, FileKind::Individual};
    return Output{options.out,
                  extension_of(options.out) == ".npz" ? FileKind::Arrays : FileKind::Picture};
}

void claim_output(const Options& options) {
    const std::optional<Output> output = output_of(options);
    if (!output) return;
    const Path& file = output->file;
    require_writable(file);
    if (!fs::exists(file)) return;
    if (!is_renewed(options, file)) {
        reserve_for_output(file);
        for (const Path& input : named_inputs(options)) require_not_output(input);
    }
    if (!options.force && fs::file_size(file) > 0) require_own(output->file, output->kind);
}

}  // namespace convscope::app
