#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// A run of backpropagation: its controls, curves, confusions and mistakes, and the chosen layer's
/// weights, what they have learned, and their gradients.
class TrainView {
public:
    void draw(Frame& frame, Rect area);

private:
    using Report = std::shared_ptr<const TrainingReport>;

    void draw_mistakes(Frame& frame, Rect area, const Report& report);

    CachedTexture weights_;
    CachedTexture learned_;
    CachedTexture gradients_;
    std::vector<CachedTexture> mistakes_;
};

}  // namespace convscope::app
