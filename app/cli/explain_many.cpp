// --explain with --out FOLDER
#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <omp.h>

#include "app/cli/explanations.hpp"
#include "app/cli/modes.hpp"
#include "app/cli/outputs.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/relative_path.hpp"
#include "engine/base/text.hpp"
#include "engine/data/inputs.hpp"
#include "engine/explain/method.hpp"

namespace convscope::app {
namespace {

struct Explained {
    Path source;
    Path file;
    Tensor input;
    std::optional<ExplainResult> result;
    std::string summary;
    std::exception_ptr failure;
};

/// Without the explanations of an earlier run, which may lie within the inputs' folder.
std::vector<Path> inputs_to_explain(const Options& options) {
    std::vector<Path> files = expand_inputs(options.launch.inputs);
    std::erase_if(files, [&](const Path& file) {
        return *relative_path(file, options.out).begin() != ".." &&
               marked_kind(file) == FileKind::Picture;
    });
    if (files.empty()) throw InputError("there are no inputs, but for earlier explanations");
    return files;
}

/// The inputs' paths below the folder that they share. "cat.jpg" gives "cat.png", unless another
/// input would give that too; then it gives "cat.jpg.png".
std::vector<Path> output_names(std::span<const Path> inputs, const Options& options) {
    const auto whole = [](const Path& file) {
        return std::filesystem::absolute(file).lexically_normal();
    };
    const std::vector<Path>& named = options.launch.inputs;
    Path top = named.size() == 1 && is_folder(named[0]) ? whole(named[0] / "") : whole(inputs[0]);
    top = top.parent_path();
    for (const Path& input : inputs) {
        while (*whole(input).lexically_relative(top).begin() == "..") top = top.parent_path();
    }
    const std::string extension = options.writes_arrays ? ".npz" : ".png";
    const auto short_name = [&](Path name) {
        return looks_like_input(name) ? name.replace_extension(extension) : name.concat(extension);
    };
    std::set<Path> distinct;
    std::map<Path, int> uses;
    for (const Path& input : inputs) {
        if (distinct.insert(whole(input)).second) ++uses[short_name(whole(input))];
    }
    std::vector<Path> names;
    for (const Path& input : inputs) {
        Path name = short_name(whole(input));
        // The first such may also be an input itself, if --out is the inputs' own folder.
        if (uses[name] > 1 || distinct.contains(whole(options.out / name.lexically_relative(top))))
            name = whole(input).concat(extension);
        names.push_back(options.out / name.lexically_relative(top));
    }
    return names;
}

void claim_outputs(std::span<const Path> inputs, std::span<const Path> outputs,
                   const Options& options) {
    namespace fs = std::filesystem;
    std::error_code error;
    std::set<Path> sources;
    for (const Path& input : inputs) sources.insert(fs::weakly_canonical(input, error));
    std::set<Path> folders;
    for (const Path& file : outputs) {
        folders.insert(file.parent_path());
        if (!fs::exists(file, error)) continue;
        if (sources.contains(fs::weakly_canonical(file, error)))
            throw FileError(file,
                            "this is an input of the same command, so it is not replaced; give "
                            "--out another folder");
        require_writable(file);
        if (!options.force && fs::file_size(file) > 0)
            require_own(file, options.writes_arrays ? FileKind::Arrays : FileKind::Picture);
    }
    for (const Path& folder : folders) {
        if (fs::create_directories(folder, error); error)
            throw FileError(folder, "cannot be made: " + ascii_lowercase(error.message()));
    }
    require_writable(outputs[0]);
}

/// On all threads. Keeps what `work` throws for an item, and passes over the items that have
/// failed.
void for_each_left(std::vector<Explained>& batch, const std::function<void(Explained&)>& work) {
#pragma omp parallel for schedule(dynamic)
    for (Explained& each : batch) {
        try {
            if (!each.failure) work(each);
        } catch (...) {
            each.failure = std::current_exception();
        }
    }
}

/// `progress` is told this input's share.
void explain_one(ExplainContext& context, const ExplainRequest& request, Explained& each,
                 const std::function<void(double)>& progress) try {
    if (each.failure) return;
    each.result = run_to_end(start_job(context, request, each.input), progress);
} catch (const InputError& error) {
    each.failure = std::make_exception_ptr(FileError(each.source, error.what()));
}

/// Returns whether it was written. A failure that is not this input's own ends the work.
bool report_on(const Options& options, const Model& model, const Explained& each) try {
    if (each.failure) std::rethrow_exception(each.failure);
    if (options.json) {
        Json json{{"input", each.source.string()}};
        json.update(explanation_json(options, each.file, model, each.result.value()));
        print_json(json);
    } else {
        print("wrote {}: {}\n", printable(each.file.native()), printable(each.summary));
    }
    return true;
} catch (const FileError& error) {
    if (error.file() == each.file) throw;
    tell(error.what());
    return false;
}

}  // namespace

ExitStatus run_explain_many(const Options& options) {
    const std::vector<Path> inputs = inputs_to_explain(options);
    const Model model = load_model_aloud(options.launch);
    const ExplainRequest request = request_from(options, model);
    const std::vector<Path> outputs = output_names(inputs, options);
    claim_outputs(inputs, outputs, options);
    ExplainContext context(model, choose_device_aloud(options.launch));

    // Decoding and encoding take a core for each picture; the network takes them all for one.
    const std::size_t at_once = 4 * static_cast<std::size_t>(omp_get_max_threads());
    std::size_t left_out = 0;
    double done = 0;
    const auto progress = [&](double share) {
        show_progress((done + share) / static_cast<double>(inputs.size()));
    };
    for (std::size_t first = 0; first < inputs.size(); first += at_once) {
        std::vector<Explained> batch;
        for (std::size_t i = first; i < std::min(first + at_once, inputs.size()); ++i)
            batch.push_back({inputs[i], outputs[i]});
        for_each_left(batch, [&](Explained& each) { each.input = load_input(each.source, model); });
        for (Explained& each : batch) {
            explain_one(context, request, each, progress);
            ++done;
        }
        for_each_left(batch, [&](Explained& each) {
            const Figure figure = render_figure(model, each.input, each.result.value());
            write_explanation(each.file, model, each.result.value(), figure);
            each.summary = figure.summary;
        });
        for (const Explained& each : batch) left_out += report_on(options, model, each) ? 0 : 1;
        progress(0);
    }
    tell_left_out(left_out);
    return left_out == 0 ? ExitStatus::Fine : ExitStatus::BadInput;
}

}  // namespace convscope::app
