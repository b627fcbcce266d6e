#include "app/panels/help_sheets.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "app/state/commands.hpp"
#include "app/state/wording.hpp"

namespace convscope::app {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kMouse{{
    {"Click", "Choose a layer or channel"},
    {"Wheel", "Zoom the grid or the timeline"},
    {"Drag", "Pan, or cover the input"},
    {"Double-click", "Zoom to a channel, or back"},
    {"Drop", "Open images or a model"},
}};

void draw_frame(Frame& frame, Rect& area, std::string_view title) {
    Ui& ui = frame.ui;
    ui.text(area.cut_top(ui.px(24), ui.px(16)), title, Font::Title, ui.colours.text);
    Rect buttons = area.cut_bottom(ui.px(28), ui.px(kGap));
    if (ui.main_button("dialog.accept", buttons.cut_right(ui.px(84)), "Close") ||
        ui.pressed("Enter")) {
        frame.workspace.dialog = Dialog::None;
    }
}

void draw_binding(Ui& ui, Rect& column, std::string_view key, std::string_view label) {
    Rect line = column.cut_top(ui.px(20), ui.px(2));
    Rect cap = line.cut_left(ui.px(96));
    cap.width = ui.text_width(key, Font::Caption) + ui.px(12);
    ui.fill(cap, ui.colours.control, 4);
    ui.text(cap, key, Font::Caption, ui.colours.text, Align::Centre);
    ui.text(line, label, Font::Small, ui.colours.text);
}

void draw_menu_keys(Ui& ui, Rect& column, std::string_view menu) {
    ui.heading(column.cut_top(ui.px(16), ui.px(6)), menu);
    for (const Command& command : commands()) {
        if (command.menu == menu) draw_binding(ui, column, command.key, command.label);
    }
    column.cut_top(ui.px(14));
}

std::string preprocessing_sentence(const Model& model) {
    if (!model.takes_images()) return "None: it takes tensors, not images";
    const bool is_guess = model.guessed.fit || model.guessed.values;
    return fmt::format("{} {}", is_guess ? "A guess:" : "It takes",
                       describe(model.card.preprocessing));
}

}  // namespace

void draw_keys_sheet(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    draw_frame(frame, area, "Keys and mouse");
    const float width = std::floor(area.width / 4);
    for (const auto& menus : {std::array{"Go", "File"}, std::array{"View", "Help"}}) {
        Rect column = area.cut_left(width);
        for (const char* menu : menus) draw_menu_keys(ui, column, menu);
    }
    Rect explaining = area.cut_left(width);
    draw_menu_keys(ui, explaining, "Explain");
    draw_menu_keys(ui, area, "Zoom");
    ui.heading(area.cut_top(ui.px(16), ui.px(6)), "Mouse");
    for (const auto& [action, label] : kMouse) draw_binding(ui, area, action, label);
}

void draw_model_sheet(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    draw_frame(frame, area, model.card.title);
    const std::array<std::pair<std::string_view, std::string>, 6> facts{{
        {"Size", fmt::format("{} parameters, {} tensors, {} {}",
                             format_count(model.graph->parameter_count()),
                             model.graph->tensor_count(), format_count(model.class_count()),
                             model.gives_classes() ? "classes" : "output values")},
        {"Input", format_layout(model.input().layout())},
        {"Preprocessing", preprocessing_sentence(model)},
        {"Trained on", model.card.training_data},
        {"Accuracy", model.card.accuracy},
        {"Licence", model.card.licence},
    }};
    const Clip clip(area);
    for (const auto& [name, value] : facts) {
        if (value.empty()) continue;
        Rect rest = area;
        ui.paragraph(rest.cut_left(ui.px(120)), name, Font::Body, ui.colours.muted);
        area.cut_top(ui.paragraph(rest, value, Font::Body, ui.colours.text), ui.px(14));
    }
}

}  // namespace convscope::app
