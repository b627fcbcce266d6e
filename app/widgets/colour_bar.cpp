#include "app/widgets/colour_bar.hpp"

#include <cmath>

#include "app/widgets/number_grid.hpp"
#include "app/widgets/page_recorder.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {

void draw_colour_bar(Ui& ui, Rect area, const ColourScale& scale, std::string_view meaning) {
    constexpr int kBands = 64;
    const auto label = [&](std::string_view words) {
        area.cut_right(ui.text(area, words, Font::Small, ui.colours.muted, Align::Right), ui.px(6));
    };
    label(format_value(scale.high));
    const std::string low = format_value(scale.low);
    const float width =
        std::min(area.width - ui.text_width(low, Font::Small) - ui.px(6), ui.px(160));
    Rect bar = area.cut_right(width, ui.px(6));
    label(low);
    area.cut_right(ui.px(kGap));
    if (!meaning.empty()) label(meaning);
    bar = {bar.left, std::round(bar.centre().y) - ui.px(5), bar.width, ui.px(10)};
    // Bands would show seams in a vector file.
    if (PageRecorder* recorder = PageRecorder::current())
        recorder->add(page::Raster{bar, colour_strip(scale)});
    for (int band = 0; band < kBands && !Ui::is_figure(); ++band) {
        const float left = std::round(bar.width * band / kBands);
        const float right = std::round(bar.width * (band + 1) / kBands);
        ui.fill({bar.left + left, bar.top, right - left, bar.height},
                to_colour(scale.colour(std::lerp(scale.low, scale.high, band / (kBands - 1.0F)))));
    }
    ui.outline(bar, ui.colours.line, 1);
}

}  // namespace convscope::app
