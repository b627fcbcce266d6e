#include "app/widgets/table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/widgets/typed_number.hpp"
#include "engine/base/text.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope::app {
namespace {

constexpr float kBlockGap = 20;
constexpr float kRowEnd = 4;

bool has_heading(const Table& table) {
    return std::ranges::any_of(table.columns,
                               [](const TableColumn& c) { return !c.title.empty(); });
}

TableText text_of(const Table& table) {
    if (table.copied) return *table.copied;
    if (!has_heading(table)) return {{}, table.rows, table.cells};
    TableText text{{}, table.rows, [&table](int row) {
                       const std::vector<std::string> all = table.cells(row);
                       std::vector<std::string> kept;
                       for (std::size_t i = 0; i < all.size(); ++i) {
                           if (!table.columns[i].title.empty()) kept.push_back(all[i]);
                       }
                       return kept;
                   }};
    for (const TableColumn& column : table.columns) {
        if (!column.title.empty()) text.titles.emplace_back(column.title);
    }
    return text;
}

/// Opens ImGui's table at the top of `place`. Cells cut their own text, so it need not clip them.
bool begin_columns(const Ui& ui, const std::string& id, const Rect& place, const Table& table) {
    ImGui::SetCursorScreenPos(to_imgui(place.origin()));
    if (!ImGui::BeginTable(id.c_str(), static_cast<int>(table.columns.size()),
                           ImGuiTableFlags_NoClip | ImGuiTableFlags_NoSavedSettings,
                           {std::max(place.width - ui.px(kRowEnd), 1.0F), 0}))
        return false;
    for (const TableColumn& column : table.columns) {
        const bool is_fixed = column.points > 0;
        ImGui::TableSetupColumn(
            nullptr,
            is_fixed ? ImGuiTableColumnFlags_WidthFixed : ImGuiTableColumnFlags_WidthStretch,
            is_fixed ? ui.px(column.points) : 1);
    }
    return true;
}

Rect cell_at(const Ui& ui, const Table& table, int column) {
    ImGui::TableSetColumnIndex(column);
    const Point origin = from_imgui(ImGui::GetCursorScreenPos());
    const float gap = table.columns[column].align == Align::Left ? ui.px(6) : 0;
    return {origin.x, origin.y, ImGui::GetContentRegionAvail().x - gap, ui.px(table.row_points)};
}

void draw_titles(Ui& ui, const std::string& id, const Rect& place, const Table& table) {
    if (!begin_columns(ui, id, place, table)) return;
    ImGui::TableNextRow(0, place.height);
    for (int i = 0; i < std::ssize(table.columns); ++i) {
        ui.text(cell_at(ui, table, i), table.columns[i].title, Font::Caption, ui.colours.muted,
                table.columns[i].align);
    }
    ImGui::EndTable();
}

void draw_row_cells(Ui& ui, const Table& table, int row) {
    ImGui::TableNextRow(0, ui.px(table.row_points));
    const std::vector<std::string> cells = table.cells(row);
    for (int i = 0; i < std::ssize(table.columns); ++i) {
        const TableColumn& column = table.columns[i];
        const Rect cell = cell_at(ui, table, i);
        if (column.draw) {
            column.draw(row, cell);
        } else {
            ui.text(cell, cells[i], Font::Small,
                    column.is_muted ? ui.colours.muted : ui.colours.text, column.align);
        }
    }
}

/// The rows from `first` to before `last`, from the top of `place`.
void draw_rows(Ui& ui, const std::string& id, int block, const Rect& place, const Table& table,
               int first, int last) {
    // The rows' own areas lie under the table, and span its columns.
    Rect rest = place;
    for (int row = first; row < last; ++row) {
        const Rect line = rest.cut_top(ui.px(table.row_points));
        const std::string row_id = fmt::format("{}.{}", id, row);
        const Touch touch = table.is_selected || table.on_touch
                                ? ui.row(row_id, line, table.is_selected && table.is_selected(row))
                                : ui.area(row_id, line);
        if (touch.hovered) offer_row(ui, text_of(table), row);
        if (table.on_touch) table.on_touch(row, touch);
    }
    if (first >= last || !begin_columns(ui, fmt::format("{}.rows{}", id, block), place, table))
        return;
    try {
        for (int row = first; row < last; ++row) draw_row_cells(ui, table, row);
    } catch (...) {
        ImGui::EndTable();
        throw;
    }
    ImGui::EndTable();
}

}  // namespace

std::string tab_separated(std::span<const std::string> cells) {
    std::string line;
    for (const std::string& cell : cells) {
        if (&cell != cells.data()) line += '\t';
        if (trimmed(cell).find_first_of("=+-@\"") == 0 && !parse_typed_number(cell)) line += '\'';
        line += printable(cell);
    }
    return line + '\n';
}

std::string copied_number(double value) {
    return fmt::format("{}", static_cast<float>(value));
}

void offer_row(Ui& ui, const TableText& table, int row) {
    ui.offer_copy_menu([&] {
        std::string all = table.titles.empty() ? "" : tab_separated(table.titles);
        for (int i = 0; i < table.rows; ++i) all += tab_separated(table.cells(i));
        return std::vector<Clipping>{{"row", tab_separated(table.cells(row))}, {"table", all}};
    });
}

void draw_table(Ui& ui, const std::string& id, Rect area, const Table& table) {
    const float height = ui.px(table.row_points);
    const float gap = ui.px(kBlockGap);
    const int lines = kernels::divide_up(table.rows, table.blocks);
    const auto block_in = [&](const Rect& all, int block) {
        const float width = std::floor((all.width - gap * (table.blocks - 1)) / table.blocks);
        return Rect{all.left + (width + gap) * block, all.top, width, all.height};
    };
    if (has_heading(table)) {
        Rect heading = area.cut_top(height);
        if (height * lines > area.height) heading.width -= ImGui::GetStyle().ScrollbarSize;
        for (int block = 0; block < table.blocks; ++block)
            draw_titles(ui, fmt::format("{}.titles{}", id, block), block_in(heading, block), table);
    }
    const auto draw_blocks = [&](Rect all) {
        const int hidden = std::max(static_cast<int>((area.top - all.top) / height), 0);
        const int shown =
            std::min(static_cast<int>(std::ceil((area.bottom() - all.top) / height)), lines);
        all.cut_top(height * hidden);
        for (int block = 0; block < table.blocks; ++block) {
            draw_rows(ui, id, block, block_in(all, block), table, block * lines + hidden,
                      std::min(block * lines + shown, table.rows));
        }
    };
    // A table that fits needs no window of its own, which would cost a draw call.
    if (height * lines <= area.height) return draw_blocks(area);
    ui.scrolling(id, area, {area.width, height * lines}, draw_blocks);
}

}  // namespace convscope::app
