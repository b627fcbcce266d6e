// Views that can be saved and opened again. docs/formats.md gives the format.
#pragma once

#include "app/core/document/scene.hpp"
#include "app/core/grid.hpp"
#include "app/core/saved_fields.hpp"
#include "app/core/settings.hpp"
#include "engine/image/drawing.hpp"

namespace convscope::app {

constexpr std::string_view kViewExtension = ".convview";

/// Layers go by name, so that a view outlives changes to the model's file.
struct NamedAblation {
    std::string layer;
    int channel = 0;
    float factor = 0;
};

struct NamedWeight {
    std::string layer;
    int channel = 0;
    int index = 0;  ///< As in a WeightId.
    float value = 0;
};

struct SavedView {
    std::string title;
    std::string text;
    std::string model;
    ModelSettings model_settings;
    bool is_partial = false;
    std::optional<Path> input;  ///< Never beside a drawing.
    std::optional<std::vector<Stroke>> drawing;
    Edits edits;  ///< Without the ablations and the weights.
    std::vector<NamedAblation> ablations;
    std::vector<NamedWeight> weights;
    std::optional<std::string> layer;
    std::optional<int> channel;
    ViewSettings settings;  ///< The theme and the presentation mode stay as the viewer has them.
    Camera camera;
    std::optional<int> position;
    std::optional<int> class_index;
    SavedFields fields;  ///< Those of the views themselves.
};

/// The file that makes a folder a lesson.
Path lesson_file_in(const Path& folder);
bool is_lesson_folder(const Path& path);
/// Whether it is a saved view, or a lesson's folder.
bool holds_views(const Path& path);

/// Of a file, or of a lesson's folder. Never empty.
std::vector<SavedView> read_views(const Path& path);
void write_views(const Path& file, std::span<const SavedView> views);

/// Throws a FileError unless the view's input, and the one that is pinned, can be read.
void require_pictures(const SavedView& view);

}  // namespace convscope::app
