#pragma once

#include "app/state/workspace.hpp"
#include "app/ui/map_painter.hpp"
#include "app/ui/ui.hpp"

namespace convscope::app {

/// What a panel is given to draw itself.
struct Frame {
    Ui& ui;
    MapPainter& maps;
    Workspace& workspace;
    const Scene& scene;
};

}  // namespace convscope::app
