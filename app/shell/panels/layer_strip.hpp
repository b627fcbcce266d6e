#pragma once

#include "app/core/module_folds.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// Every tensor as a live thumbnail with its name and shape, grouped by block or folded by module.
class LayerStrip {
public:
    static constexpr float kHeight = 116;
    /// For the names of the unfolded modules.
    static constexpr float kModuleRow = 13;

    void draw(Frame& frame, Rect area, ModuleFolds& folds, bool shows_timings);

private:
    TensorId revealed_ = -1;  ///< The strip goes to a layer only when it becomes the chosen one.
};

}  // namespace convscope::app
