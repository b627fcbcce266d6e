#pragma once

#include "app/widgets/network/frame.hpp"
#include "engine/compare/model_diff.hpp"

namespace convscope::app {

/// Each pair's SNR, with the earlier layers' error and without it. Returns a layer that is clicked.
std::optional<int> draw_snr_plot(Ui& ui, const Rect& area, const ModelDiff& diff, int chosen);

/// A row for each layer of the first model. A click chooses that layer.
void draw_cka(Frame& frame, Rect area, const ModelDiff& diff);

}  // namespace convscope::app
