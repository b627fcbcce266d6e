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

struct SavedView {
    std::string title;
    std::string text;
    std::string model;
    ModelSettings model_settings;
    bool is_partial = false;
    std::optional<Path> input;  ///< Never beside a drawing.
    std::optional<std::vector<Stroke>> drawing;
    Edits edits;  ///< Without the ablations.
    std::vector<NamedAblation> ablations;
    std::optional<std::string> layer;
    std::optional<int> channel;
    ViewSettings settings;  ///< The theme and the presentation mode stay as the viewer has them.
    Camera camera;
    std::optional<int> position;
    std::optional<int> class_index;
    SavedFields fields;  ///< Those of the views themselves.
};

/// Never empty.
std::vector<SavedView> read_views(const Path& file);
void write_view(const Path& file, const SavedView& view);

/// Throws a FileError unless the view's input, and the one that is pinned, can be read.
void require_pictures(const SavedView& view);

}  // namespace convscope::app
