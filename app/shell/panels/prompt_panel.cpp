#include "app/shell/panels/prompt_panel.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/model/card/card.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope::app {
namespace {

constexpr Point kLargestPage{1120, 620};
constexpr float kTallestTile = 150;
constexpr float kTextHeight = 62;  // A tile's padding, name and use.
constexpr float kClassHeight = 26;
constexpr int kPresetColumns = 3;

struct PromptTitle {
    std::string title;
    std::string detail;
};

PromptTitle heading_of(const Scene& scene) {
    const Model& model = scene.model();
    const ModelSettings& asked = scene.prompt->choices.front().settings;
    const std::string name = model.file.filename();
    if (asked.sample_range) {
        return {"Which samples are black and white?",
                fmt::format("{} has more than 8 bits a sample, and does not state their range.",
                            scene.input_name())};
    }
    if (!asked.preset) {
        return {
            "How should pictures be framed?",
            fmt::format(
                "{} takes {}×{} pixels, and does not say how a picture of another size gets there.",
                name, model.input_size().width, model.input_size().height)};
    }
    const std::string cause = model.unstated.values.value_or("");
    return {"How were this model's pictures prepared?",
            cause.substr(0, cause.find("; give")) +
                ". Choose what it was trained with: a wrong choice can look just as confident."};
}

void draw_class(Ui& ui, Rect row, const Model& model, const Prediction& prediction, bool is_first) {
    Rect bar = row.cut_bottom(ui.px(3), ui.px(1));
    if (model.card.output != OutputKind::Scores) {
        ui.fill(bar, ui.colours.line, 2);
        bar.width *= std::clamp(prediction.probability, 0.0F, 1.0F);
        if (bar.width >= 1) ui.fill(bar, with_opacity(ui.colours.accent, is_first ? 1 : 0.55F), 2);
    }
    const Colour colour = is_first ? ui.colours.text : ui.colours.muted;
    row.cut_right(ui.text(row, format_confidence(prediction, model.card.output), Font::Small,
                          colour, Align::Right),
                  ui.px(6));
    ui.text(row, model.label(prediction.index), Font::Small, colour);
}

}  // namespace

void PromptPanel::draw_picture(Frame& frame, const Rect& area, int choice) {
    const Image& fed = frame.scene.prompt->choices[choice].fed;
    Painter::picture(area.fit(static_cast<float>(fed.width) / fed.height),
                     pictures_[choice].get(frame.scene.prompt, {},
                                           fed.width > 64 ? Sampling::Smooth : Sampling::Sharp,
                                           [&] { return fed; }));
}

void PromptPanel::draw_choice(Frame& frame, const Rect& tile, int index, bool has_picture) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    const PreprocessingChoice& choice = frame.scene.prompt->choices[index];
    const Touch touch = ui.area(fmt::format("prompt.{}", index), tile);
    ui.fill(tile, touch.hovered ? ui.colours.hover : ui.colours.control, kRounding);
    if (touch.hovered) ui.outline(tile, ui.colours.accent, 1, kRounding);
    if (touch.hovered && choice.settings.preset)
        ui.tooltip({}, find_preset(*choice.settings.preset).summary);

    Rect rest = tile.inset(ui.px(kPadding));
    if (has_picture)
        draw_picture(
            frame,
            rest.cut_top(rest.height - ui.px(kTallestTile - 2 * kPadding + kGap), ui.px(kGap)),
            index);
    ui.text(rest.cut_top(ui.px(18)), choice.name, Font::Strong, ui.colours.text);
    ui.text(rest.cut_top(ui.px(16), ui.px(10)), choice.use, Font::Small, ui.colours.muted);
    for (const Prediction& prediction : choice.top) {
        if (rest.height < ui.px(kClassHeight - 8)) break;
        draw_class(ui, rest.cut_top(ui.px(kClassHeight - 4), ui.px(6)), model, prediction,
                   &prediction == choice.top.data());
    }
    if (touch.clicked && !frame.document.is_waiting())
        frame.document.answer(choice.settings, saves_ && !is_built_in_model(model.name));
}

void PromptPanel::draw_group(Frame& frame, Rect area, int first, int end) {
    Ui& ui = frame.ui;
    const ModelSettings& settings = frame.scene.prompt->choices[first].settings;
    const bool shares_picture = settings.preset.has_value();
    const int columns = shares_picture ? kPresetColumns : end - first;
    const int rows = kernels::divide_up(end - first, columns);
    if (shares_picture) {
        Rect side = area.cut_left(std::min(area.height, ui.px(220)), ui.px(16));
        const std::string_view framed =
            settings.fit == Fit::Digit ? "Framed as a digit" : "Cropped";
        const Rect picture = side.cut_top(std::min(side.width, side.height - ui.px(22)), ui.px(4));
        draw_picture(frame, picture, first);
        ui.text(side.cut_top(ui.px(18)),
                settings.fit ? std::string(framed) : frame.scene.input_name(), Font::Small,
                ui.colours.muted, Align::Centre);
    }
    const float gap = ui.px(kGap);
    const Point pitch{std::floor((area.width + gap) / columns),
                      std::floor((area.height + gap) / rows)};
    for (int i = 0; i < end - first; ++i) {
        const int row = i / columns;
        draw_choice(frame,
                    {area.left + i % columns * pitch.x, area.top + row * pitch.y, pitch.x - gap,
                     pitch.y - gap},
                    first + i, !shares_picture);
    }
}

void PromptPanel::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    const std::vector<PreprocessingChoice>& choices = frame.scene.prompt->choices;
    pictures_.resize(choices.size());
    const auto count = static_cast<int>(choices.size());
    const ModelSettings& asked = choices.front().settings;
    const int groups = asked.preset && asked.fit ? 2 : 1;
    const float tile = choices.front().top.empty() ? kTextHeight + 48 : kTallestTile;
    const float wanted =
        groups == 1 && asked.preset ? 2 * tile + 140 : kLargestPage.y - (groups == 1 ? 100 : 0);
    const float width =
        std::min(area.width - ui.px(16), ui.px(asked.preset ? kLargestPage.x : 340.0F * count));
    const float height = std::min(area.height, ui.px(wanted));
    Rect page{std::round(area.centre().x - width / 2),
              std::round(area.top + (area.height - height) * 0.4F), width, height};

    const PromptTitle heading = heading_of(frame.scene);
    ui.text(page.cut_top(ui.px(26), ui.px(4)), heading.title, Font::Title, ui.colours.text);
    ui.paragraph(page.cut_top(ui.px(38), ui.px(6)), heading.detail, Font::Body, ui.colours.muted);

    Rect footer = page.cut_bottom(ui.px(28), ui.px(16));
    if (ui.button("prompt.settings", footer.cut_right(ui.px(120), ui.px(kGap)),
                  {"Other settings…", "Your own numbers, and more (Ctrl+P)"}))
        frame.commands.run("model.settings");
    if (ui.button("prompt.picture", footer.cut_right(ui.px(128), ui.px(kGap)),
                  {"Another picture…", "Or drop one on the window (Ctrl+O)"}))
        frame.commands.run("input.open");
    if (!is_built_in_model(model.name))
        ui.checkbox("prompt.save", footer,
                    "Save my choice in " + card_file_of(model.file).filename().string(), saves_);

    const float group_height = std::floor((page.height - (groups - 1) * ui.px(20)) / groups);
    for (int group = 0; group < groups; ++group)
        draw_group(frame, page.cut_top(group_height, ui.px(20)), count * group / groups,
                   count * (group + 1) / groups);
}

}  // namespace convscope::app
