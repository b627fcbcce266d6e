#include "app/shell/dialogs/help_sheets.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "app/core/format.hpp"
#include "app/widgets/table.hpp"
#include "engine/base/assets.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kMouse{{
    {"Click", "Choose a layer or channel"},
    {"Right-click", "The arithmetic of a value"},
    {"Wheel", "Zoom the grid or the timeline"},
    {"Drag", "Pan, or cover the input"},
    {"Double-click", "Zoom to a channel, or back"},
    {"Ctrl+click", "Type a number into a slider"},
    {"Point, Ctrl+C", "Copy a value, row or picture"},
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
    float keys_width(const Ui& ui) const {
        float widest = 0;
        for (const auto& [key, label] : bindings)
            widest = std::max(widest, ui.text_width(key, Font::Caption));
        return widest + ui.px(20);
    }
    float width(const Ui& ui) const {
        float widest = 0;
        for (const auto& [key, label] : bindings)
            widest = std::max(widest, ui.text_width(label, Font::Small));
        return keys_width(ui) + widest + ui.px(16);
    }
};

Section section_of(const Frame& frame, std::string_view menu) {
    if (menu == "Mouse") return {menu, {kMouse.begin(), kMouse.end()}};
    Section section{menu};
    for (const Command& command : frame.commands.all()) {
        if (command.menu == menu && !command.key.empty())
            section.bindings.emplace_back(command.key, command.label);
    }
    return section;
}

void draw_section(Ui& ui, Rect area, const Section& section) {
    ui.heading(area.cut_top(ui.px(16), ui.px(3)), section.title);
    const auto draw_key = [&](int row, const Rect& cell) {
        const std::string_view key = section.bindings[row].first;
        const Rect cap{cell.left, cell.top + ui.px(1),
                       ui.text_width(key, Font::Caption) + ui.px(12), cell.height - ui.px(2)};
        ui.fill(cap, ui.colours.control, 4);
        ui.text(cap, key, Font::Caption, ui.colours.text, Align::Centre);
    };
    const auto cells = [&](int row) {
        const auto& [key, label] = section.bindings[row];
        return std::vector{std::string(key), std::string(label)};
    };
    draw_table(
        ui, "keys." + ascii_lowercase(section.title), area,
        {.columns = {{.points = 100 * section.keys_width(ui) / ui.px(100), .draw = draw_key}, {}},
         .rows = static_cast<int>(section.bindings.size()),
         .cells = cells,
         .row_points = kBindingHeight});
}

struct SheetColumn {
    std::vector<Section> sections;
    float width = 0;
    float height = 0;
};

/// The longest section first, and each into the shortest column, which keeps the sheet low.
std::vector<SheetColumn> deal_sections(const Frame& frame, int count) {
    std::vector<Section> sections{section_of(frame, "Mouse")};
    for (const std::string_view menu : kMenus) sections.push_back(section_of(frame, menu));
    std::erase_if(sections, [](const Section& section) { return section.bindings.empty(); });
    std::ranges::stable_sort(sections, std::greater{},
                             [](const Section& s) { return s.bindings.size(); });
    std::vector<SheetColumn> columns(count);
    for (const Section& section : sections) {
        SheetColumn& shortest = *std::ranges::min_element(columns, {}, &SheetColumn::height);
        shortest.sections.push_back(section);
        shortest.width = std::max(shortest.width, section.width(frame.ui));
        shortest.height += section.height(frame.ui);
    }
    return columns;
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
    // As many columns as hold their labels whole.
    constexpr int kMostColumns = 4;
    std::vector<SheetColumn> columns;
    float spare = -1;
    for (int count = kMostColumns; count > 0 && spare < 0; --count) {
        columns = deal_sections(frame, count);
        spare = area.width - ImGui::GetStyle().ScrollbarSize;
        for (const SheetColumn& column : columns) spare -= column.width;
    }
    const float height = std::ranges::max_element(columns, {}, &SheetColumn::height)->height;
    ui.scrolling("keys", area, {area.width, height}, [&](Rect rest) {
        for (const SheetColumn& column : columns) {
            Rect place = rest.cut_left(column.width + std::floor(spare / columns.size()));
            for (const Section& section : column.sections)
                draw_section(ui, place.cut_top(section.height(ui)), section);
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
