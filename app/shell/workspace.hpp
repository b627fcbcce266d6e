#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "app/core/document/document.hpp"
#include "app/core/document/live_feed.hpp"
#include "app/core/explain_choices.hpp"
#include "app/core/explainer.hpp"
#include "app/core/grid.hpp"
#include "app/core/safeguard.hpp"
#include "app/core/settings.hpp"
#include "app/core/time_span.hpp"
#include "app/shell/dialogs/downloader.hpp"
#include "app/shell/lesson.hpp"
#include "app/views/distort/sweeper.hpp"
#include "app/views/evolve/evolution_run.hpp"
#include "app/views/profiler/variant_profile.hpp"
#include "app/views/train/training_run.hpp"

namespace convscope::app {

enum class Dialog : std::uint8_t {
    None,
    OpenInput,
    OpenModel,
    SavePicture,
    SaveView,
    SaveDrawing,
    TrainingData,
    SaveTrained,
    OpenIndividual,
    SaveIndividual,
    ExportTensors,
    ScanFolder,
    FindClass,
    FindLayer,
    OpenLabels,
    Settings,
    Hub,
    Keys,
    ModelCard,
    Unsaved
};

/// Stands in for a model that cannot be trained, or drawn for.
constexpr std::string_view kLenet = "lenet5";

/// A move of the camera that waits for the grid's panel, which knows the canvas.
struct CameraMove {
    float zoom = 1;
    Point pan;  ///< In canvases.
    bool focus_on_channel = false;
    bool reveal_channel = false;
};

/// All of the window's state. Panels read it and call it; it knows nothing of ImGui or GL.
class Workspace {
public:
    /// Throws if the first scene, or the saved view among the inputs, cannot be shown.
    Workspace(const RunOptions& launch, const ViewSettings& initial, const ViewFlags& flags = {});

    static constexpr float kLargestStrength = 3;

    Document document;
    Explainer explainer{document};
    Downloader downloader{document};
    VariantProfile profiler{document};
    LiveFeed& live = document.live();
    Sweeper sweeper{document};
    TrainingRun training{document};
    EvolutionRun evolution{document};
    Lesson lesson{*this};
    Safeguard safeguard{*this};
    DistortionKind knob = DistortionKind::ShiftX;  ///< The one that is swept.
    ExplainChoices explain;
    std::optional<Probe> probe;
    ViewSettings settings;
    Camera camera;
    CameraMove camera_move;
    TimeSpan timeline;
    Dialog dialog = Dialog::None;
    std::optional<Path> picture_to_save;
    bool wants_to_quit = false;

    const Scene& scene() const { return *document.scene(); }
    TensorId layer() const { return layer_; }
    int channel() const { return channel_; }
    MapLayout layout() const { return scene().layout(layer_); }

    /// Anything that can be dropped on the window. A failure becomes a notice.
    void open(std::span<const Path> paths);

    /// Opens the Train view. LeNet-5 stands in for a model that cannot be trained.
    void visit_training();
    /// Goes back to the layers' views, and to the model that LeNet-5 stood in for.
    void inspect();
    /// The model on show no longer stands in for another.
    void keep_model() { before_training_.reset(); }

    /// The layer's channels in the order of the settings.
    std::vector<int> ordered_channels() const;
    /// The channel that stands for a tensor: the chosen one if it is the same feature there, and
    /// otherwise the most active.
    int featured_channel(TensorId tensor) const;
    /// The chosen channel's map, or all the units of a vector. Read from the device only once.
    const Floats& chosen_values();

    void select_layer(TensorId tensor);
    void select_channel(int channel);
    void step_layer(int distance);
    /// In the order shown.
    void step_channel(int distance);
    /// As the command line asks. Throws an InputError if there is no such layer or channel.
    void select_by_name(const std::optional<std::string>& layer, std::optional<int> channel);

    /// The chosen value, or else the channel's largest.
    Unit unit() const;
    void go_to(const Unit& unit);
    /// Within the map, or among a vector's units.
    void move_unit(int down, int right);
    /// Has the chosen value move on by itself, while its arithmetic is on show.
    void slide(bool slides);
    bool is_sliding() const { return is_sliding_; }

    /// Also chooses the value, for the methods that explain one.
    void select_unit(const Probe& clicked);
    /// Shows the explanation of a class, by the present method if that takes one.
    void explain_class(int index);
    /// Whether the explanation on show is about a class.
    bool explains_class() const;
    /// Has the background jobs follow the view. Call it after every frame.
    void update_background_work();

    /// The factor on the chosen channel.
    float strength() const;
    void set_strength(float factor);

    bool is_busy() const {
        return document.is_busy() || explainer.is_running() || profiler.is_running() ||
               document.pass_timer().is_running() || live.has_unsent() || sweeper.is_running() ||
               training.is_working() || evolution.is_working();
    }

    bool is_streaming() const {
        return live.video() != nullptr || training.is_running() || evolution.is_running() ||
               is_sliding_;
    }

    /// Takes in the worker's results. Returns whether there were any.
    bool poll();
    /// The same, once the last request has been answered.
    void wait();

private:
    int most_active_channel(TensorId tensor) const;
    void start_on_first_relu();
    void open_or_throw(std::span<const Path> paths, const ViewFlags& flags = {});
    void bring_model_back();
    void slide_on();
    void follow_model(const Scene& before);
    void follow_scene(const Scene& before);
    void follow_results();
    std::optional<ExplainRequest> question() const;

    struct ChosenValues {
        std::weak_ptr<const Snapshot> snapshot;
        std::pair<TensorId, int> place;
        Floats values;
    } chosen_;

    std::optional<SavedView> before_training_;
    TensorId layer_ = 0;
    int channel_ = 0;
    bool is_sliding_ = false;
    Timer slide_timer_{document.scheduler()};
};

}  // namespace convscope::app
