#pragma once

#include "app/shell/workspace.hpp"
#include "app/widgets/fonts.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// What the window lends to a figure.
struct FigureTools {
    Fonts& fonts;
    float scale;
    MapPainter& maps;
    Textures& textures;
};

/// Has the view on show draw itself in the light theme, in an ImGui context of the figure's size.
/// Call it between frames. Unless `is_kept`, nothing is recorded.
Page draw_view_figure(Workspace& workspace, const FigureTools& tools, const FigureStyle& style,
                      bool is_kept);

}  // namespace convscope::app
