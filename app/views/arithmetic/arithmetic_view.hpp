#pragma once

#include "app/widgets/network/frame.hpp"
#include "engine/arithmetic/value_breakdown.hpp"

namespace convscope::app {

/// How the chosen value came about: where it and its inputs lie, its terms, and their tally.
class ArithmeticView {
public:
    void draw(Frame& frame, Rect area);

private:
    void follow(const Frame& frame);

    std::weak_ptr<const Snapshot> snapshot_;
    std::optional<Unit> unit_;
    ValueBreakdown breakdown_;
    int part_ = 0;  ///< The one whose terms are on show.
};

}  // namespace convscope::app
