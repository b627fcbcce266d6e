#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "engine/render/colour_maps.hpp"

namespace convscope::app {

enum class GraphDetail : std::uint8_t { Small, Medium, Large };

enum class Order : std::uint8_t { Index, Peak, Mean, Class, Change };
enum class RangeScope : std::uint8_t { Layer, Channel };
enum class Palette : std::uint8_t { Ember, Ocean, Grey };

/// In the enums' orders, as on the command line and in saved views.
constexpr std::array<std::string_view, 5> kSortNames{"index", "peak", "mean", "class", "change"};
constexpr std::array<std::string_view, 2> kRangeNames{"layer", "channel"};
constexpr std::array<std::string_view, 3> kPaletteNames{"ember", "ocean", "grey"};
constexpr std::array<std::string_view, 3> kDetailNames{"small", "medium", "large"};
constexpr std::array<std::string_view, 2> kThemeNames{"dark", "light"};

/// The sizes that the user has dragged panels to, in points. Zero leaves one to the layout.
struct PanelSizes {
    int left = 0;
    int right = 0;
    int strip = 0;
    int input = 0;
    int timings = 0;
};

/// The choices that stay as they are when the layer, the input or the model changes.
struct ViewSettings {
    std::string view = "maps";  ///< The id of what fills the middle of the window.
    Order order = Order::Index;
    RangeScope range = RangeScope::Channel;
    Palette palette = Palette::Ember;
    Theme theme = Theme::Dark;
    GraphDetail graph_detail = GraphDetail::Medium;
    bool overlay_on_input = false;
    bool live_deconv = false;  ///< In the channel panel, beside any view.
    bool show_kernel_table = true;
    bool tints_by_time = true;
    bool is_presenting = false;
    bool offers_tour = false;
    PanelSizes panels;
};

}  // namespace convscope::app
