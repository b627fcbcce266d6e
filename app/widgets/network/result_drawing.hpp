// Boxes and masks over the picture, and their lists.
#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The input on the screen, with a letterbox's border cut away and a stretch undone.
struct PictureFrame {
    Rect shown;
    Rect whole;  ///< Of the input with its border, which reaches beyond `shown`.
    MapLayout input;

    /// As large as it fits into `area`.
    static PictureFrame within(const Scene& scene, const Rect& area);
    /// The input as the network sees it.
    static PictureFrame as_fed(const Scene& scene, const Rect& picture) {
        return {picture, picture, scene.layout(Graph::kInput)};
    }

    Rect on_screen(const Box& box) const;
    /// In the input's pixels.
    Point under_cursor() const;
    /// Draws a texture that covers the whole input.
    void draw(unsigned texture, Colour tint = IM_COL32_WHITE) const;
};

/// The input picture itself, which the scene must have.
void draw_backdrop(Frame& frame, const PictureFrame& place, Colour tint = IM_COL32_WHITE);

/// The smallest box under the cursor, by rank.
std::optional<int> box_under_cursor(Frame& frame, const PictureFrame& place);
void draw_boxes(Frame& frame, const PictureFrame& place, bool has_labels,
                std::optional<int> hovered = std::nullopt);

/// The input under its mask, with the painted region. `id` names the texture.
void draw_mask(Frame& frame, const std::string& id, const PictureFrame& place, float opacity);

/// The boxes or the segments, each with its colour and its score or share. A click chooses one.
/// Returns whether there was a click.
bool draw_result_list(Frame& frame, const std::string& id, const Rect& area);

/// For a volume: which slice is shown.
void draw_slice_slider(Frame& frame, const std::string& id, const Rect& row);

}  // namespace convscope::app
