// What a view is. The views themselves are in app/views.
#pragma once

#include "app/core/commands.hpp"
#include "app/core/safeguard.hpp"
#include "app/core/saved_fields.hpp"
#include "app/core/selection.hpp"

namespace convscope::app {

struct Frame;

/// All that a view may reach.
struct ViewContext {
    Document& document;
    Selection& selection;
    ViewSettings& settings;
    Commands& commands;
    Dialogs& dialogs;
    Safeguard& safeguard;
};

/// What the commands that drive a run or an animation ask for.
enum class Playback : std::uint8_t { Toggle, Step, Reset };

/// What a view adds to the heading of its figure.
struct FigureWords {
    std::string title;  ///< By default its menu label.
    std::string facts;
    std::string failure;  ///< If the view has only this to show, there is no figure.
};

/// How a view goes through the frames of an animation. Each is drawn once the work has settled.
struct Animation {
    int frames = 1;
    double seconds_each = 0.1;
    std::function<void(int frame)> go_to;
    std::function<void()> end = [] {};  ///< Puts back what `go_to` has changed.
};

/// What fills the middle of the window, with its state. Only `draw` is required. A view adds its
/// own commands as it is made, and holds no OpenGL object, since it outlives the window.
class View {
public:
    View() = default;
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    virtual ~View() = default;

    virtual void draw(Frame& frame, Rect area) = 0;
    /// Of a mode, in what its heading's tabs leave of the top row.
    virtual void draw_title(Frame& /*frame*/, Rect /*row*/) {}
    /// Whether it now shows a grid of channels, which can be zoomed and sorted.
    virtual bool has_grid() const { return false; }
    /// In points. Where the window is too low for that, the strip of layers gives way.
    virtual float least_height() const { return 0; }
    /// The class that it now shows something about, in place of the chosen channel.
    virtual std::optional<int> explained_class() const { return std::nullopt; }

    /// Has its background tasks follow the document. Called after every frame.
    virtual void update(bool /*is_shown*/) {}
    /// The user has asked for it.
    virtual void on_open() {}
    /// Another network has come, and the selection has started afresh. Drop all that was about the
    /// old one: no frame and no timer comes between.
    virtual void on_new_model() {}
    virtual bool is_busy() const { return false; }
    /// Whether it changes by itself, and so never comes to rest.
    virtual bool is_streaming() const { return false; }
    /// Null if it has nothing to drive.
    virtual std::function<void()> playback(Playback /*action*/, bool /*is_shown*/) {
        return nullptr;
    }

    virtual FigureWords figure_words() const { return {}; }
    /// Making one changes nothing yet.
    virtual std::optional<Animation> animation() { return std::nullopt; }

    /// The fields of its ViewType. Every view is asked, whichever is shown.
    virtual void save(SavedFields& /*fields*/, std::vector<SavedPart>& /*parts*/,
                      bool /*is_shown*/) {}
    virtual void restore(const SavedFields& /*fields*/, bool /*is_shown*/) {}
    /// The id of the unsaved work that `restore` would drop, if the view were shown.
    virtual std::optional<std::string_view> work_dropped_by(const SavedFields& /*fields*/) const {
        return std::nullopt;
    }
    /// A saved view is about to replace the document's model: stop sending it weights.
    virtual void on_leave_model() {}
    /// Whether its stand-in model must stay when the user goes on to another view.
    virtual bool holds_model() const { return false; }
};

/// The menu bar has a button for each, and the views under one are its tabs.
enum class Heading : std::uint8_t { Layer, Network, Prediction, Evaluation, Training };

struct HeadingWords {
    std::string_view id;  ///< Its command is "heading.ID".
    std::string_view title;
    std::string_view tip;
};

constexpr std::array<HeadingWords, 5> kHeadings{
    {{"layer", "Layer", "One layer: its feature maps, its filters and its arithmetic"},
     {"network", "Network", "All layers at once: their connections, the graph and the timings"},
     {"prediction", "Prediction", "Why the network answers as it does, and what would change that"},
     {"evaluation", "Evaluation",
      "A whole data set: its mistakes, and how two models differ on it"},
     {"training", "Training", "Watch a network learn"}}};

struct ViewType {
    /// A tab lies under the layer's name. A mode has its own title, and its key also leaves it.
    enum class Kind : std::uint8_t { Tab, Mode };

    std::string_view id;  ///< For `--view` and saved views. Its command is "view.ID".
    Heading heading = Heading::Layer;
    Kind kind = Kind::Tab;
    std::string_view title;
    std::string_view menu_label;
    std::string_view key;
    std::string_view tip;

    bool shows_network = true;  ///< The strip of layers, the input and the predictions.
    bool shows_channel = true;
    bool needs_channel = false;  ///< That panel stays even where room is short.
    bool shows_timings = true;
    bool explains = false;  ///< It shows an explanation itself, in place of the live deconv.

    /// Null if it suits every model. Otherwise the stand-in is opened, or else it is hidden.
    bool (*suits)(const Model&) = nullptr;
    std::string_view stand_in;

    std::vector<SavedField> fields;
    std::unique_ptr<View> (*make)(const ViewContext&) = nullptr;

    bool is_offered_for(const Model& model) const {
        return suits == nullptr || !stand_in.empty() || suits(model);
    }
    std::string tip_with_key() const {
        return std::string(tip) + (key.empty() ? "" : " (" + std::string(key) + ")");
    }
};

template <class Type>
std::unique_ptr<View> make_view(const ViewContext& context) {
    if constexpr (std::is_constructible_v<Type, const ViewContext&>) {
        return std::make_unique<Type>(context);
    } else {
        return std::make_unique<Type>();
    }
}

/// Each view specialises this for a tag, which app/views/registry.cpp lists.
template <class Tag>
ViewType describe_view();

}  // namespace convscope::app
