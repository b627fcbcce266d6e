#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "app/hosts/window_options.hpp"
#include "engine/evolve/evolution.hpp"
#include "engine/explain/request.hpp"
#include "engine/runtime/compare.hpp"
#include "engine/train/trainer.hpp"

namespace convscope::app {

enum class Mode : std::uint8_t {
    Window,
    Screenshot,
    Predict,
    Export,
    Verify,
    Evaluate,
    Bench,
    Explain,
    BenchExplain,
    BenchWindow,
    Download,
    Train,
    Evolve
};

struct Options {
    Mode mode = Mode::Window;
    RunOptions launch;
    WindowOptions window;
    bool model_was_given = false;
    bool method_was_given = false;
    bool json = false;
    bool force = false;
    bool print_without_display = false;
    Path target;  ///< The mode's own argument: a file to write, data to evaluate or a model to
                  ///< fetch.
    std::optional<FolderOrder> folder_order;
    std::optional<Path> reference;
    std::optional<Path> junit;
    std::optional<Path> trace;
    Tolerance tolerance;
    std::vector<std::string> layers;  ///< Only --export takes more than one.
    ExplainRequest request;           ///< Without the layer and channel, which are the window's.
    std::optional<std::pair<int, int>> place;
    Path out;
    int batch = 1;
    double seconds = 1;
    TrainingOptions training;
    FitnessProblem task = FitnessProblem::Xor;
    EvolutionOptions evolution;
    std::optional<int> generations;
    std::optional<Path> ancestor;
};

/// Nothing if the arguments asked only for help or the version, which has then been printed.
/// Throws an InputError for bad usage.
std::optional<Options> parse_options(int argc, const char* const* argv);

/// For arguments that `parse_options` refuses.
std::optional<Path> junit_file_among(int argc, const char* const* argv);

}  // namespace convscope::app
