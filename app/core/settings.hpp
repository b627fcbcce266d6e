#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/render/colour_maps.hpp"

namespace convscope::app {

/// What fills the middle of the window.
enum class View : std::uint8_t {
    Maps,
    Filters,
    Overlay,
    Explain,
    Compare,
    Graph,
    Kernel,
    Arithmetic,
    Distort,
    Train,
    Evolve
};

enum class GraphDetail : std::uint8_t { Small, Medium, Large };

enum class Order : std::uint8_t { Index, Peak, Mean };
enum class RangeScope : std::uint8_t { Layer, Channel };
enum class Palette : std::uint8_t { Ember, Ocean, Grey };

/// In the enums' orders, as on the command line and in saved views.
constexpr std::array<std::string_view, 11> kViewNames{"maps",    "filters", "overlay", "explain",
                                                      "compare", "graph",   "kernel",  "arithmetic",
                                                      "distort", "train",   "evolve"};
constexpr std::array<std::string_view, 3> kSortNames{"index", "peak", "mean"};
constexpr std::array<std::string_view, 2> kRangeNames{"layer", "channel"};
constexpr std::array<std::string_view, 3> kPaletteNames{"ember", "ocean", "grey"};
constexpr std::array<std::string_view, 3> kDetailNames{"small", "medium", "large"};
constexpr std::array<std::string_view, 2> kThemeNames{"dark", "light"};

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
    bool is_presenting = false;
};

}  // namespace convscope::app
