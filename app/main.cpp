#include <fmt/core.h>
#include <malloc.h>

#include "app/cli/console.hpp"
#include "app/cli/junit.hpp"
#include "app/cli/modes.hpp"
#include "app/cli/outputs.hpp"
#include "app/cli/process/signals.hpp"
#include "app/cli/process/streams.hpp"
#include "app/cli/process/threads.hpp"
#include "app/window_mode.hpp"
#include "engine/base/errors.hpp"
#include "engine/onnx/builder/unsupported.hpp"
#include "kernels/cuda/runtime/error.hpp"

namespace convscope::app {
namespace {

ExitStatus run_mode(const Options& options) {
    switch (options.mode) {
        case Mode::Predict: return run_predict(options);
        case Mode::Export: return run_export(options);
        case Mode::Verify: return run_verify(options);
        case Mode::Evaluate: return run_evaluate(options);
        case Mode::Bench: return run_bench(options);
        case Mode::Explain:
            return options.explains_into_folder() ? run_explain_many(options)
                                                  : run_explain(options);
        case Mode::Faithfulness: return run_faithfulness(options);
        case Mode::Features: return run_features(options);
        case Mode::Compare: return run_compare(options);
        case Mode::BenchExplain: return run_explain_bench(options);
        case Mode::Download: return run_download(options);
        case Mode::Train: return run_train(options);
        case Mode::Evolve: return run_evolve(options);
        case Mode::Figure:
            return options.methods.empty() ? run_window(options) : run_method_figure(options);
        case Mode::Window:
        case Mode::BenchWindow:
        case Mode::Screenshot: break;
    }
    return options.window.python_host.empty() ? run_window(options) : run_for_python(options);
}

ExitStatus status_of(const std::exception& error) {
    const bool is_bad_input = dynamic_cast<const InputError*>(&error) != nullptr ||
                              dynamic_cast<const UnstatedPreprocessing*>(&error) != nullptr;
    return is_bad_input ? ExitStatus::BadInput : ExitStatus::MachineLacks;
}

std::string message_of(const std::exception& error) {
    if (dynamic_cast<const kernels::cuda::CudaError*>(&error))
        return error_line(error) + "; --device cpu does without the GPU";
    const auto* refusal = dynamic_cast<const UnsupportedModel*>(&error);
    const int layers = refusal ? refusal->usable_layers() : 0;
    if (layers == 0) return error_line(error);
    return fmt::format("{}; --partial shows the {} layer{} before", error_line(error), layers,
                       layers == 1 ? "" : "s");
}

void report_error(Options options, const std::string& message) try {
    // The model's side files are not known to be inputs until it has been read.
    options.force = options.force && extension_of(options.junit.value()) == ".xml";
    claim_output(options);
    write_junit_error(options.junit.value(), options.launch.model, message);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The first error is the one to tell.
}

/// Each new picture frees and takes a few megabytes. Left to itself, glibc hands them back to the
/// system, and every page must then be faulted in again.
void keep_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

ExitStatus run(int argc, const char* const* argv) {
    occupy_closed_streams();
    end_tidily_on_signals();
    keep_freed_memory();
    std::optional<Options> options;
    try {
        options = parse_options(argc, argv, window_choices());
        if (options) claim_output(*options);
        // This stands if the program is killed.
        if (options && options->junit) report_error(*options, "the check did not finish");
        const ExitStatus status = options ? run_mode(*options) : ExitStatus::Fine;
        if (is_output_lost()) throw MachineError("the results could not be written");
        return status;
    } catch (const std::exception& error) {
        if (const auto* refusal = dynamic_cast<const UnstatedPreprocessing*>(&error)) {
            tell_choices(*refusal);
        } else {
            tell(message_of(error));
        }
        if (!options)
            options = Options{.mode = Mode::Verify, .junit = junit_file_among(argc, argv)};
        if (options->junit) report_error(*options, message_of(error));
        return status_of(error);
    }
}

}  // namespace
}  // namespace convscope::app

int main(int argc, char** argv) {
    convscope::app::restart_with_short_spins(argv);
    return static_cast<int>(convscope::app::run(argc, argv));
}
