// What goes with a map in any panel: its numbers, its colour bar and its filter.
#pragma once

#include "app/widgets/network/frame.hpp"
#include "engine/render/filter_pictures.hpp"

namespace convscope::app {

/// Writes each value on its cell, fading in once the cells are large enough to hold it. Only the
/// part of `tile` within `visible` is written.
void draw_values(Frame& frame, TensorId tensor, const ChannelTile& tile, const Rect& visible);

/// The value of `tile` that is under the cursor.
Probe probe_at_cursor(const Frame& frame, TensorId tensor, const ChannelTile& tile);

/// Makes that value the workspace's probe, outlines it, and says in a tooltip what and where it is.
void draw_probe(Frame& frame, TensorId tensor, const ChannelTile& tile);

/// The weights behind the chosen channel, as large as fits.
void draw_filter(Frame& frame, const Rect& area, const FilterPictures& filters,
                 CachedTexture& cache);

/// One unit's value, with no copy from the device if it is finite.
float unit_value(const Scene& scene, TensorId tensor, int unit);

}  // namespace convscope::app
