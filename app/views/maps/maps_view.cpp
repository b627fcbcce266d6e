#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/tile_grid.hpp"

namespace convscope::app {
namespace {

/// Every feature map of the chosen layer.
class MapsView final : public View {
public:
    bool has_grid() const override { return true; }

    void draw(Frame& frame, Rect area) override {
        draw_layer_sentence(frame, area);
        if (!require_drawable_layer(frame, area)) return;
        Rect row = cut_control_row(frame.ui, area);
        draw_grid_controls(frame, row);
        draw_range_controls(frame, row);
        grid_.draw_maps(frame, area);
    }

private:
    TileGrid grid_;
};

}  // namespace

template <>
ViewType describe_view<struct MapsTag>() {
    return {.id = "maps",
            .title = "Maps",
            .menu_label = "Feature maps",
            .key = "1",
            .tip = "The feature maps: every channel's response to this input",
            .make = make_view<MapsView>};
}

}  // namespace convscope::app
