#pragma once

#include "app/shell/workspace.hpp"
#include "app/widgets/network/map_painter.hpp"
#include "app/widgets/ui.hpp"

namespace convscope::app {

/// What a panel is given to draw itself.
struct Frame {
    Ui& ui;
    MapPainter& maps;
    Workspace& workspace;
    const Scene& scene;
};

}  // namespace convscope::app
