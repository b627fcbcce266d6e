#pragma once

#include <algorithm>

namespace convscope::app {

/// The part of the pass that the timeline shows, in shares of the whole.
struct TimeSpan {
    static constexpr double kShortest = 1e-3;

    double first = 0;
    double length = 1;

    /// What lies at `anchor`, a share of the span, stays there.
    void zoom(double factor, double anchor) {
        const double fixed = first + anchor * length;
        length = std::clamp(length / factor, kShortest, 1.0);
        first = std::clamp(fixed - anchor * length, 0.0, 1 - length);
    }
    void pan(double spans) { first = std::clamp(first + spans * length, 0.0, 1 - length); }
};

}  // namespace convscope::app
