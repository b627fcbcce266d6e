#include "app/shell/dialogs/help_sheets.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>

#include "app/core/format.hpp"
#include "engine/base/assets.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kMouse{{
    {"Click", "Choose a layer or channel"},
    {"Right-click", "The arithmetic of a value"},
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
        frame.dialogs.open = Dialog::None;
    }
}

constexpr float kBindingHeight = 21;

struct Section {
    std::string_view title;
    std::vector<std::pair<std::string_view, std::string_view>> bindings;

    float height(const Ui& ui) const {
        return ui.px(30) + ui.px(kBindingHeight) * static_cast<float>(bindings.size());
    }
};

Section section_of(const Frame& frame, std::string_view menu) {
    if (menu == "Mouse") return {menu, {kMouse.begin(), kMouse.end()}};
    Section section{menu};
    for (const Command& command : frame.commands.all()) {
        if (command.menu == menu) section.bindings.emplace_back(command.key, command.label);
    }
    return section;
}

void draw_section(Ui& ui, Rect area, const Section& section) {
    ui.heading(area.cut_top(ui.px(16), ui.px(4)), section.title);
    for (const auto& [key, label] : section.bindings) {
        Rect line = area.cut_top(ui.px(kBindingHeight - 2), ui.px(2));
        Rect cap = line.cut_left(ui.px(92));
        cap.width = ui.text_width(key, Font::Caption) + ui.px(12);
        ui.fill(cap, ui.colours.control, 4);
        ui.text(cap, key, Font::Caption, ui.colours.text, Align::Centre);
        ui.text(line, label, Font::Small, ui.colours.text);
    }
}

std::string preprocessing_sentence(const Model& model) {
    if (!model.takes_images()) return "None: it takes tensors, not images";
    if (model.unstated.values) return "Not stated";
    return "It takes " + describe(model.card.preprocessing);
}

}  // namespace

void draw_keys_sheet(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    draw_frame(frame, area, "Keys and mouse");
    const std::array<std::array<std::string_view, 2>, 4> columns{
        {{"View", "Help"}, {"Go", "File"}, {"Explain", "Zoom"}, {"Learn", "Mouse"}}};
    float height = 0;
    for (const auto& [upper, lower] : columns)
        height = std::max(
            height, section_of(frame, upper).height(ui) + section_of(frame, lower).height(ui));
    ui.scrolling("keys", area, {area.width, height}, [&](Rect rest) {
        const float width = std::floor(rest.width / columns.size());
        for (const auto& menus : columns) {
            Rect column = rest.cut_left(width);
            for (const std::string_view menu : menus) {
                const Section section = section_of(frame, menu);
                draw_section(ui, column.cut_top(section.height(ui)), section);
            }
        }
    });
}

void draw_model_sheet(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    draw_frame(frame, area, model.card.title);
    const std::array<std::pair<std::string_view, std::string>, 7> facts{{
        {"Size",
         fmt::format("{} parameters, {} tensors, {} {}", format_count(model.parameter_count()),
                     model.graph->tensor_count(), format_count(model.class_count()),
                     model.gives_classes() ? "classes" : "output values")},
        {"Input", format_layout(model.input().layout())},
        {"Preprocessing", preprocessing_sentence(model)},
        {"Trained on", model.card.training_data},
        {"Accuracy", model.card.accuracy},
        {"Licence", model.card.licence},
        {"File", is_built_in_model(model.name) ? "" : printable(model.file.string())},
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
