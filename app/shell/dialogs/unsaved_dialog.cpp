#include "app/shell/dialogs/unsaved_dialog.hpp"

#include <fmt/core.h>

#include "app/core/format.hpp"

namespace convscope::app {
namespace {

constexpr float kWorkHeight = 58;
constexpr float kComplaintHeight = 48;

struct Summary {
    std::string_view title;
    std::string detail;
    std::string_view saved_as;
};

std::string counted(std::int64_t count, std::string_view thing) {
    return fmt::format("{} {}{}", format_count(count), thing, count == 1 ? "" : "s");
}

Summary summary_of(const Workspace& workspace, Stake stake) {
    if (stake == Stake::Drawing) {
        return {"Your drawing",
                counted(std::ssize(workspace.document.live().drawing().strokes()), "stroke"),
                "As a view, to open again"};
    }
    if (stake == Stake::Evolution) {
        const EvolutionReport& report = *workspace.evolution.report();
        return {"The evolution",
                fmt::format("{} · the best has {:.1f}% fitness",
                            counted(report.generation, "generation"), 100 * report.fitness.best),
                "Its best individual"};
    }
    const TrainingReport& report = *workspace.training.last_report();
    return {"The training run",
            fmt::format("{} · {:.1f}% right · {}", counted(report.steps, "step"),
                        100 * report.test.accuracy, report.model->card.title),
            "The network, as an ONNX file"};
}

/// Returns whether its own button was clicked.
bool draw_stake(Frame& frame, const Rect& card, Stake stake, bool has_button) {
    Ui& ui = frame.ui;
    const Summary summary = summary_of(frame.workspace, stake);
    const std::string id = fmt::format("unsaved.{}", static_cast<int>(stake));
    ui.outline(card, ui.colours.line, 1, kRounding);
    ui.mark(id, card);
    Rect rest = card.inset(ui.px(10));
    rest.cut_left(ui.px(4));
    const bool is_clicked =
        has_button &&
        ui.button(id + ".save", rest.cut_right(ui.px(64), ui.px(kGap)).fit(64.0F / 26),
                  {"Save…", summary.saved_as});
    ui.text(rest.cut_top(ui.px(20)), summary.title, Font::Strong, ui.colours.text);
    ui.text(rest, summary.detail, Font::Small, ui.colours.muted);
    return is_clicked;
}

}  // namespace

Point unsaved_dialog_size(const Safeguard& safeguard) {
    return {460, 120 + std::ssize(safeguard.at_stake()) * (kWorkHeight + kGap) +
                     (safeguard.complaint().empty() ? 0 : kComplaintHeight)};
}

void draw_unsaved_dialog(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    Safeguard& safeguard = frame.workspace.safeguard;
    const std::vector<Stake> at_stake = safeguard.at_stake();
    if (at_stake.empty()) return safeguard.discard();  // A save that was under way has ended.
    const bool has_several = at_stake.size() > 1;
    ui.text(area.cut_top(ui.px(24), ui.px(16)),
            fmt::format("Save before {}?", safeguard.occasion()), Font::Title, ui.colours.text);
    for (const Stake stake : at_stake) {
        if (draw_stake(frame, area.cut_top(ui.px(kWorkHeight), ui.px(kGap)), stake, has_several))
            safeguard.save(stake);
    }
    Rect buttons = area.cut_bottom(ui.px(28), ui.px(kGap));
    {
        const Clip clip(area);
        ui.paragraph(area, safeguard.complaint(), Font::Small, ui.colours.error);
    }
    const float width = ui.px(92);
    if (ui.main_button("unsaved.save", buttons.cut_right(width, ui.px(kGap)), "Save…") ||
        ui.pressed("Enter"))
        safeguard.save(at_stake.front());
    if (ui.button("dialog.cancel", buttons.cut_right(width), {"Cancel", "Change nothing (Escape)"}))
        frame.workspace.dialog = Dialog::None;
    if (ui.button("unsaved.discard", buttons.cut_left(width),
                  {has_several ? "Discard all" : "Discard", "Go on without saving (Ctrl+D)"}) ||
        ui.pressed("Ctrl+D"))
        safeguard.discard();
}

}  // namespace convscope::app
