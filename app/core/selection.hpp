#pragma once

#include "app/core/document/document.hpp"
#include "app/core/grid.hpp"
#include "app/core/settings.hpp"
#include "app/core/task_selection.hpp"
#include "app/core/time_span.hpp"
#include "engine/data/dataset.hpp"
#include "engine/explain/method.hpp"

namespace convscope::app {

/// The value under the cursor.
struct Probe {
    Unit unit;
    bool is_exact = false;  ///< The cells are large enough for the cursor to mean this very one.
};

/// A move of the camera that waits for the grid's panel, which knows the canvas.
struct CameraMove {
    float zoom = 1;
    Point pan;  ///< In canvases.
    bool focus_on_channel = false;
    bool reveal_channel = false;
};

/// A score for each channel of a layer, for the orders that the pass's statistics do not give.
struct ChannelScores {
    TensorId layer = 0;
    Order order = Order::Index;
    std::string meaning;  ///< As "contribution to tabby".
    std::vector<float> values;
};

/// What the user has chosen within the document, and which part of it is in sight.
class Selection {
public:
    static constexpr float kLargestStrength = 3;

    /// Starts on the first convolution's activation.
    Selection(Document& document, const ViewSettings& settings);

    std::optional<int> position;     ///< The value that was clicked in the chosen channel.
    std::optional<int> class_index;  ///< By default the top class.
    TaskSelection task;
    float depth = 0.5F;  ///< Where volumes are sliced, from 0 to 1.
    std::optional<Probe> probe;
    int cover_side = 0;  ///< Of the square that a drag lays over the input, in pixels.
    Camera camera;
    CameraMove camera_move;
    TimeSpan timeline;
    std::shared_ptr<const ChannelScores> channel_scores;
    /// The method that was last used to explain a class of one input. Never null.
    const ExplainMethod* class_method;
    std::optional<FolderOrder> folder_order;

    TensorId layer() const { return layer_; }
    /// Whether that is more than the layer that the network opened on.
    bool has_chosen_layer() const { return has_chosen_layer_; }
    int channel() const { return channel_; }
    MapLayout layout() const { return scene().layout(layer_); }
    /// The chosen value, or else the channel's largest.
    Unit unit() const;

    /// The layer's channels in the order of the settings.
    std::vector<int> ordered_channels() const;
    /// What they are sorted by, if that is one of `channel_scores`.
    const ChannelScores* scores_in_use() const;
    /// The channel that stands for a tensor: the chosen one if it is the same feature there, and
    /// otherwise the most active.
    int featured_channel(TensorId tensor) const;

    struct Values {
        Floats values;
        ChannelStatistics statistics{};
    };
    /// The chosen channel's map or slice, or all the units of a vector. Read from the device only
    /// once.
    const Values& chosen_values();

    /// A request about the chosen channel or value; for a method of one unit, the one under the
    /// cursor.
    ExplainRequest request_for(const ExplainMethod& method) const;
    /// Whether the layer's feature maps can be laid over the input.
    bool can_overlay() const;

    /// Does nothing unless the method of that name explains a class of one input.
    void use_class_method(std::string_view name);
    /// Also goes to the cell of the maps that gave the box.
    void select_box(int rank);
    void select_layer(TensorId tensor);
    void select_channel(int channel);
    /// Also chooses the value, if the cursor meant this very one.
    void select_unit(const Probe& clicked);
    /// As the command line asks. Throws an InputError if there is no such layer or channel.
    void select_by_name(const std::optional<std::string>& layer, std::optional<int> channel);
    void go_to(const Unit& unit);
    void step_layer(int distance);
    /// In the order shown.
    void step_channel(int distance);
    /// Within the map, or among a vector's units.
    void move_unit(int down, int right);

    /// The factor on the chosen channel; 0 ablates it.
    float strength() const;
    void set_strength(float factor);

    /// Resizes the covering square about its centre, and the next one to be laid.
    void resize_cover(int side);
    /// By notches of about 15%.
    void step_cover(int notches);

    struct Place {
        TensorId layer = 0;
        int channel = 0;
        std::optional<int> position;
        Camera camera;
        bool is_chosen = true;
    };
    Place place() const { return {layer_, channel_, position, camera, has_chosen_layer_}; }
    void return_to(const Place& place);

    /// Starts afresh for another network. For another checkpoint, or the same model under other
    /// settings or from a changed file, whatever still fits stays.
    void follow_model(const Scene& before);

private:
    const Scene& scene() const { return *document_.scene(); }
    int most_active_channel(TensorId tensor) const;
    void start_on_first_relu();

    Document& document_;
    const ViewSettings& settings_;
    TensorId layer_ = 0;
    bool has_chosen_layer_ = false;
    int channel_ = 0;
    std::weak_ptr<const Snapshot> read_from_;
    std::tuple<TensorId, int, int> read_at_;
    Values chosen_;
};

}  // namespace convscope::app
