#pragma once

#include <span>
#include <vector>

#include "app/gfx/gl_objects.hpp"
#include "engine/render/colour_maps.hpp"
#include "engine/render/geometry.hpp"

namespace convscope::app {

/// One map to draw; the layout is that of shaders/map.vert's inputs.
struct MapQuad {
    Rect rect;
    int first = 0;  ///< Within the page.
    int width = 1;
    int height = 1;
    int count = 1;  ///< Fewer than width * height leaves the last row short.
    float low = 0;
    float high = 1;
    int step = 1;  ///< From one value to the next.
};

/// Maps from one page, in one colour map.
struct MapBatch {
    GLuint page = 0;
    ColourMap colours = ColourMap::Ember;
    bool is_overlay = false;  ///< Smooth, and see-through where the values are small.
    bool is_signal = false;   ///< Each map is one row, which is drawn as a line plot.
    std::vector<MapQuad> quads;
};

class MapRenderer {
public:
    MapRenderer();

    /// Into the current viewport, which shows a window of `window_size`. Changes GL's bindings.
    void draw(std::span<const MapBatch> batches, Point window_size) const;
    /// One map of the batch as an RGBA picture of this size.
    Image rasterise(const MapBatch& batch, MapQuad quad, int width, int height) const;

private:
    GLint uniform(const char* name) const { return glGetUniformLocation(program_.id(), name); }

    GlObject program_;
    GlObject colours_;
    GlObject vertex_array_;
    GlObject instances_;
};

}  // namespace convscope::app
