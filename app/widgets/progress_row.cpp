#include "app/widgets/progress_row.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace convscope::app {

bool ProgressRow::draw(Ui& ui, const std::string& id, Rect& row, double share, bool is_running) {
    if (Ui::is_figure()) return false;
    if (!is_running || share < last_share_) {
        time_left_ = {};
        words_.clear();
    }
    if (std::exchange(last_share_, share) != share && is_running) words_ = time_left_.at(share);
    const bool is_clicked =
        ui.button(id, row.cut_right(ui.px(62), ui.px(kGap)), {is_running ? "Stop" : "Resume"});
    const Rect bar = row.cut_right(ui.px(130), ui.px(kGap));
    ui.fill(bar, ui.colours.control, kRounding);
    ui.fill({bar.left, bar.top, std::round(bar.width * static_cast<float>(share)), bar.height},
            with_opacity(ui.colours.accent, 0.25F), kRounding);
    ui.text(
        bar,
        fmt::format("{:.0f}%{}{}", std::floor(100 * share), words_.empty() ? "" : " · ", words_),
        Font::Small, ui.colours.text, Align::Centre);
    return is_clicked;
}

}  // namespace convscope::app
