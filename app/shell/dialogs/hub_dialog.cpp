#include "app/shell/dialogs/hub_dialog.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/assets.hpp"

namespace convscope::app {
namespace {

constexpr float kModelHeight = 68;

void draw_model(Frame& frame, Downloader& downloader, const HubModel& model, const Rect& card) {
    Ui& ui = frame.ui;
    ui.outline(card.inset(1), ui.colours.line, 1, kRounding);
    Rect rest = card.inset(ui.px(kPadding));
    Rect button = rest.cut_right(ui.px(96), ui.px(kPadding));
    button = {button.left, button.centre().y - ui.px(14), button.width, ui.px(28)};
    const bool is_running = downloader.running() == model.name;
    const std::string id = "hub." + model.name;
    if (is_running) {
        if (ui.button(id, button, {"Stop", "What has come so far is kept"})) downloader.stop();
    } else if (!model.is_downloaded()) {
        if (ui.main_button(id, button, "Download", downloader.running().empty()))
            downloader.start(model);
    } else if (ui.main_button(id, button, "Open")) {
        frame.document.use_model(model.name);
        frame.dialogs.open = Dialog::None;
    }

    Rect title = rest.cut_top(ui.px(18), ui.px(4));
    const std::string done =
        is_running ? fmt::format("{:.0f} of ", downloader.progress() * model.bytes / 1e6) : "";
    title.cut_right(ui.text(title, fmt::format("{}{:.0f} MB", done, model.bytes / 1e6), Font::Small,
                            ui.colours.muted, Align::Right));
    ui.text(title, model.name, Font::Strong, ui.colours.text);
    if (!is_running) {
        ui.text(rest, model.summary, Font::Small, ui.colours.muted);
        return;
    }
    Rect bar{rest.left, rest.centre().y - ui.px(3), rest.width, ui.px(6)};
    ui.fill(bar, ui.colours.control, 3);
    bar.width = std::max(bar.width * static_cast<float>(downloader.progress()), bar.height);
    ui.fill(bar, ui.colours.accent, 3);
    ui.mark("hub.progress", bar);
}

}  // namespace

void draw_hub_dialog(Frame& frame, Downloader& downloader, Rect area) {
    Ui& ui = frame.ui;
    ui.text(area.cut_top(ui.px(24), ui.px(4)), "Download a model", Font::Title, ui.colours.text);
    ui.text(area.cut_top(ui.px(18), ui.px(kPadding)),
            "Kept in " + (cache_folder() / "models").string(), Font::Small, ui.colours.muted);
    Rect buttons = area.cut_bottom(ui.px(28), ui.px(kGap));
    if (ui.button("dialog.cancel", buttons.cut_right(ui.px(84)), {"Close"}))
        frame.dialogs.open = Dialog::None;
    ui.paragraph(area.cut_bottom(ui.px(48), ui.px(kGap)), downloader.failure(), Font::Small,
                 ui.colours.error);
    const float pitch = ui.px(kModelHeight + kGap);
    ui.scrolling("hub", area, {area.width, pitch * downloader.models().size()}, [&](Rect rest) {
        for (const HubModel& model : downloader.models()) {
            draw_model(frame, downloader, model, rest.cut_top(ui.px(kModelHeight), ui.px(kGap)));
        }
    });
}

}  // namespace convscope::app
