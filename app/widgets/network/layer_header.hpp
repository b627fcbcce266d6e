// What the views of one layer have above and below their content.
#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The chosen layer's name, kind and shape, as far as they fit.
void draw_layer_title(Frame& frame, Rect row);
/// Takes two lines from the top of `area`: a sentence, by default on what the layer computes, and
/// the stride, padding, parameters and output size of `subject`, by default the chosen layer.
void draw_layer_sentence(Frame& frame, Rect& area, const std::string& sentence = "",
                         std::optional<TensorId> subject = {});

/// In the middle of `canvas`, in place of what cannot be shown. A figure is refused with it.
void draw_message(Ui& ui, const Rect& canvas, std::string_view message);
/// Whether the chosen layer has values to draw. If not, it says why.
bool require_drawable_layer(Frame& frame, const Rect& area);

Rect cut_control_row(const Ui& ui, Rect& area);
/// Zoom and sort, from the left of `row`.
void draw_grid_controls(Frame& frame, Rect& row);
/// The choice of colour range, and the colour bar.
void draw_range_controls(Frame& frame, Rect row, bool is_for_overlay = false);

}  // namespace convscope::app
