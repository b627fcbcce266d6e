#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/data/features.hpp"
#include "engine/evolve/evolution.hpp"
#include "engine/explain/request.hpp"
#include "engine/figures/page.hpp"
#include "engine/model/run_options.hpp"
#include "engine/runtime/compare.hpp"
#include "engine/train/trainer.hpp"

namespace convscope::app {

enum class Mode : std::uint8_t {
    Window,
    Screenshot,
    Figure,
    Predict,
    Export,
    Verify,
    Evaluate,
    Bench,
    Explain,
    BenchExplain,
    BenchWindow,
    Faithfulness,
    Features,
    Compare,
    Download,
    Train,
    Evolve
};

/// What the window's flags may be.
struct WindowChoices {
    std::span<const std::string_view> views;
    std::span<const std::string_view> sorts;
    std::span<const std::string_view> ranges;
    std::span<const std::string_view> themes;
    PictureSize smallest;
};

/// Each choice is a place in its list of WindowChoices.
struct WindowFlags {
    std::optional<int> view;
    std::optional<int> sort;
    std::optional<int> range;
    std::optional<int> theme;
    std::optional<int> sweep;  ///< Among the kinds of distortion.
    std::optional<PictureSize> size;
    std::optional<float> scale;
    bool presents = false;
    bool allow_interop = true;
    std::string python_host;  ///< "desktop" or "notebook", if convscope.show started the program.
};

struct Options {
    Mode mode = Mode::Window;
    RunOptions launch;
    WindowFlags window;
    FigureStyle figure;
    bool model_was_given = false;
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
    std::vector<std::string> layers;        ///< Only --export takes more than one.
    ExplainRequest request;                 ///< Without the layer, the channel and the class.
    std::optional<std::string> class_name;  ///< An index or a label.
    std::optional<std::string> versus;
    std::vector<const ExplainMethod*> methods;  ///< To rate, or to draw side by side.
    std::optional<float> confidence;
    std::optional<float> overlap;
    std::optional<Path> similar_to;
    std::optional<std::string> layer;
    std::optional<int> channel;
    std::optional<std::pair<int, int>> place;
    Path out;
    bool writes_arrays = false;  ///< Into a folder of explanations, in place of pictures.
    Pooling pooling = Pooling::Mean;
    std::optional<std::string> other_model;
    std::optional<double> min_snr;
    std::vector<std::string> kept_in_float;
    int batch = 1;
    double seconds = 1;
    TrainingOptions training;
    FitnessProblem task = FitnessProblem::Xor;
    EvolutionOptions evolution;
    std::optional<int> generations;
    std::optional<Path> ancestor;

    /// The flags, over the defaults of the model, which must be a detector.
    Thresholds thresholds_for(const Model& model) const;
    /// Whether --explain writes a file for each input, into the folder `out`.
    bool explains_into_folder() const;
};

/// Nothing if the arguments asked only for help or the version, which has then been printed.
/// Throws an InputError for bad usage.
std::optional<Options> parse_options(int argc, const char* const* argv,
                                     const WindowChoices& window);

/// For arguments that `parse_options` refuses.
std::optional<Path> junit_file_among(int argc, const char* const* argv);

}  // namespace convscope::app
