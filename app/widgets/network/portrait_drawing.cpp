#include "app/widgets/network/portrait_drawing.hpp"

#include <fmt/core.h>

namespace convscope::app {

void draw_portrait(Frame& frame, Rect rect, const Portrait& portrait, const PortraitWishes& wishes,
                   int slot) {
    Ui& ui = frame.ui;
    const float side = wishes.previews && wishes.patches ? rect.width / 2 : rect.width;
    const auto draw = [&](std::string_view part, const std::shared_ptr<const Image>& image) {
        const Rect square = rect.cut_left(side);
        if (image && !image->samples.empty()) {
            return Painter::picture(
                square, frame.textures[fmt::format("{}.{}", part, slot)].get(
                            image, {}, Sampling::Smooth, [&]() -> const Image& { return *image; }));
        }
        ui.fill(square, ui.colours.control);
        const Rect mark = square.inset(0.3F * side);
        if (image) ui.line({mark.left, mark.bottom()}, {mark.right(), mark.top}, ui.colours.faint);
    };
    if (wishes.previews) draw("preview", portrait.preview);
    if (wishes.patches) draw("patches", portrait.patches);
}

void draw_portrait_status(Ui& ui, const Rect& row, const Portraits& portraits) {
    if (!portraits.error().empty())
        return ui.text_or_tip("portraits.error", row, portraits.error(), Font::Small,
                              ui.colours.error);
    if (!Ui::is_figure())
        ui.text(row, portraits.activity(), Font::Small, ui.colours.muted, Align::Right);
}

}  // namespace convscope::app
