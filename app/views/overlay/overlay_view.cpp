#include <fmt/core.h>

#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/network/result_drawing.hpp"

namespace convscope::app {
namespace {

/// The chosen feature map, laid over the input.
class OverlayView final : public View {
public:
    void draw(Frame& frame, Rect area) override {
        const Selection& selection = frame.selection;
        const bool has_place = selection.can_overlay();
        draw_layer_sentence(frame, area,
                            has_place
                                ? fmt::format("Where channel {} responds, laid over the input.",
                                              selection.channel())
                                : "");
        if (!require_drawable_layer(frame, area)) return;
        const Rect row = cut_control_row(frame.ui, area);
        if (!has_place)
            return draw_message(
                frame.ui, area,
                "These values have no place on the input. Choose a layer with maps.");
        draw_range_controls(frame, row, true);
        const PictureFrame place = PictureFrame::within(frame.scene, area);
        const Clip clip(place.shown);
        const Rect covered = frame.maps.overlay(place.whole);
        if (frame.ui.area("overlay", covered).hovered)
            draw_probe(frame, selection.layer(), {selection.channel(), covered});
    }
};

}  // namespace

template <>
ViewType describe_view<struct OverlayTag>() {
    return {.id = "overlay",
            .title = "Overlay",
            .menu_label = "Channel over the input",
            .key = "3",
            .tip = "The chosen channel over the input",
            .suits =
                [](const Model& model) {
                    return model.input().layout().depth == 1 && !model.input().layout().is_signal;
                },
            .make = make_view<OverlayView>};
}

}  // namespace convscope::app
