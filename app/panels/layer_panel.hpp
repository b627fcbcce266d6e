#pragma once

#include "app/panels/arithmetic_view.hpp"
#include "app/panels/compare_view.hpp"
#include "app/panels/explain_view.hpp"
#include "app/panels/graph_view.hpp"
#include "app/panels/tile_grid.hpp"
#include "app/ui/frame.hpp"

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
