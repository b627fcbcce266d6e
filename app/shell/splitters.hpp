#pragma once

#include <cstdint>

#include "app/widgets/ui.hpp"

namespace convscope::app {

/// The borders between panels, which can be dragged. A double click puts one back.
class Splitters {
public:
    /// Where the panel lies from its border.
    enum class Side : std::uint8_t { Left, Right, Above, Below };

    struct Panel {
        const char* id;
        Side side;
        int& chosen;  ///< In points; zero for `usual`.
        float usual;  ///< These three in window units.
        float least;
        float most;
    };

    /// Takes the panel, and the gap after it, from `rest`.
    Rect cut(Ui& ui, Rect& rest, const Panel& panel);

private:
    void steer(Ui& ui, const Rect& gap, float size, const Panel& panel);

    const int* dragged_ = nullptr;
    float size_at_press_ = 0;
};

}  // namespace convscope::app
