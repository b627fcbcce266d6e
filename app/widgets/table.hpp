// Tables of text, whose rows can be copied into a spreadsheet.
#pragma once

#include "app/widgets/ui.hpp"

namespace convscope::app {

/// A table as it goes to the clipboard.
struct TableText {
    std::vector<std::string> titles;  ///< May be empty.
    int rows = 0;
    std::function<std::vector<std::string>(int row)> cells;
};

/// One line with tabs between the cells. What a spreadsheet would run as a formula, or read as the
/// start of a quoted cell, gets an apostrophe before it.
std::string tab_separated(std::span<const std::string> cells);

/// With all the digits that a float32 holds.
std::string copied_number(double value);

/// For the row under the cursor: Ctrl+C copies it, and a right click offers it or the whole table.
void offer_row(Ui& ui, const TableText& table, int row);

struct TableColumn {
    std::string_view title;
    float points = 0;  ///< Its width. Columns with none share the rest equally.
    Align align = Align::Left;
    bool is_muted = false;
    /// In place of the cell's text.
    std::function<void(int row, const Rect& cell)> draw;
};

struct Table {
    std::vector<TableColumn> columns;  ///< There is no heading if none has a title.
    int rows = 0;
    /// A text for each column. It is asked only for rows in sight.
    std::function<std::vector<std::string>(int row)> cells;
    float row_points = 18;
    int blocks = 1;  ///< The rows are dealt into this many tables, side by side.
    /// With either of these, rows light up under the cursor.
    std::function<bool(int row)> is_selected;
    std::function<void(int row, const Touch& touch)> on_touch;
    /// By default the titles and the cells, without the columns that have no title under a heading.
    std::optional<TableText> copied;
};

/// It scrolls under its heading if it is too long. Row N has the id `id.N`.
void draw_table(Ui& ui, const std::string& id, Rect area, const Table& table);

}  // namespace convscope::app
