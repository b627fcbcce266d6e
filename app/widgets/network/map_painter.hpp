#pragma once

#include <deque>
#include <span>

#include "app/core/view.hpp"
#include "app/gfx/atlas.hpp"
#include "app/gfx/map_renderer.hpp"
#include "app/widgets/cached_texture.hpp"
#include "app/widgets/painter.hpp"

namespace convscope::app {

struct ChannelTile {
    int channel = 0;
    Rect rect;
};

/// Draws the scene's tensors from the atlas, in order with what ImGui draws around them.
class MapPainter {
public:
    MapPainter(const ViewContext& context, const Atlas& atlas) : context_(context), atlas_(atlas) {}

    /// Forgets the last frame's maps, which must stay until that frame has been rendered.
    void begin_frame() { draws_.clear(); }

    bool can_draw(TensorId tensor) const { return atlas_.place_of(tensor).has_value(); }

    /// Dead channels, which are zero everywhere, are struck through.
    void channels(const Painter& painter, TensorId tensor, std::span<const ChannelTile> tiles);

    /// A small picture of the tensor within `rect`: the input, one channel, or all of a vector.
    void thumbnail(const Painter& painter, TensorId tensor, const Rect& rect);

    /// The input picture, which the scene must have, within `rect`. Returns where it went.
    Rect input(const Rect& rect, Colour tint = IM_COL32_WHITE);

    /// The same, stretched over all of `rect`.
    void input_over(const Rect& rect, Colour tint);

    /// The dimmed input with the chosen channel over it. The layer must allow an overlay.
    /// `picture` is where the whole input goes. Returns where the map went.
    Rect overlay(const Rect& picture);

private:
    struct Draw {
        const MapPainter* painter;
        std::vector<MapBatch> batches;
    };
    /// A draw list, how far it is filled, and its clip rect.
    using Spot = std::tuple<const ImDrawList*, int, std::array<float, 4>>;

    void submit(TensorId tensor, MapBatch batch);
    MapQuad quad_of(TensorId tensor, const ChannelTile& tile, const ColourScale& scale) const;

    ViewContext context_;
    const Atlas& atlas_;
    MapRenderer renderer_;
    Spot after_last_;
    CachedTexture input_;
    std::deque<Draw> draws_;
};

}  // namespace convscope::app
