#pragma once

#include "app/core/selection.hpp"

namespace convscope::app {

/// While a class is explained, keeps the selection on the layer that the explanation is about, so
/// that every panel shows the same thing. Afterwards it gives the user's own place back.
class ClassFocus {
public:
    explicit ClassFocus(Selection& selection) : selection_(selection) {}

    /// Whether the user has chosen another layer since `hold`. That ends the hold.
    bool is_overruled();
    /// The unit that the user has chosen instead, if a unit is held.
    std::optional<int> chosen_unit() const;

    void hold(TensorId layer, std::optional<int> unit);
    void release();
    /// The selection has been set from elsewhere.
    void forget() { held_.reset(); }

private:
    struct Held {
        Selection::Place before;
        TensorId layer;
        std::optional<int> unit;
    };

    Selection& selection_;
    std::optional<Held> held_;
};

}  // namespace convscope::app
