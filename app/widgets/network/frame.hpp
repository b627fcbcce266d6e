#pragma once

#include "app/core/view.hpp"
#include "app/widgets/network/map_painter.hpp"
#include "app/widgets/ui.hpp"

namespace convscope::app {

/// What a view or a panel is given to draw itself.
struct Frame : ViewContext {
    const Scene& scene;
    const ViewType& view;  ///< The one on show.
    Ui& ui;
    MapPainter& maps;
    Textures& textures;
};

}  // namespace convscope::app
