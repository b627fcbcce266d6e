#pragma once

#include "app/views/arithmetic/arithmetic_view.hpp"
#include "app/views/compare/compare_view.hpp"
#include "app/views/explain/explain_view.hpp"
#include "app/views/graph/graph_view.hpp"
#include "app/widgets/network/frame.hpp"
#include "app/widgets/network/tile_grid.hpp"

namespace convscope::app {

/// The middle of the window: the chosen layer's maps, filters, overlay, explanation or comparison,
/// or the graph, and their controls.
class LayerPanel {
public:
    void draw(Frame& frame, Rect area);

private:
    void draw_filters(Frame& frame, const Rect& canvas);

    TileGrid grid_;
    CachedTexture weights_;
    ExplainView explain_;
    CompareView compare_;
    GraphView graph_;
    ArithmeticView arithmetic_;
};

}  // namespace convscope::app
