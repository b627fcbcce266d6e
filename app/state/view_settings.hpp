#pragma once

#include <cstdint>

namespace convscope::app {

/// What fills the middle of the window.
enum class View : std::uint8_t { Maps, Filters, Overlay, Explain, Compare, Graph, Kernel };

enum class GraphDetail : std::uint8_t { Small, Medium, Large };

enum class Order : std::uint8_t { Index, Peak, Mean };
enum class RangeScope : std::uint8_t { Layer, Channel };
enum class Palette : std::uint8_t { Ember, Ocean, Grey };
enum class Theme : std::uint8_t { Dark, Light };

/// The choices that stay as they are when the layer, the input or the model changes.
struct ViewSettings {
    View view = View::Maps;
    Order order = Order::Index;
    RangeScope range = RangeScope::Channel;
    Palette palette = Palette::Ember;
    Theme theme = Theme::Dark;
    GraphDetail graph_detail = GraphDetail::Medium;
    bool overlay_on_input = false;
    bool show_kernel_table = true;
    bool tints_by_time = true;
};

}  // namespace convscope::app
