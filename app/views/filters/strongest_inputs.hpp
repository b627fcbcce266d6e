#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// The input channels that the chosen filter weighs most, each as its feature map beside its
/// kernel.
class StrongestInputs {
public:
    /// How many fit.
    static int count_for(const Ui& ui, const Rect& area, const Filters& filters);

    /// The strongest kernel of the chosen filter comes first.
    const std::vector<int>& ranking(const Frame& frame, const Filters& filters);
    /// Returns the kernel that was clicked, if any. `bar` is for the colour bar.
    std::optional<int> draw(Frame& frame, const Rect& area, const Rect& bar,
                            const Filters& filters);

private:
    std::weak_ptr<const Graph> graph_;
    std::pair<TensorId, int> ranked_for_;
    std::vector<int> ranking_;
};

}  // namespace convscope::app
