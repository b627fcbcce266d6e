// Rows of fields, as spreadsheets and scripts save them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/io/text_file.hpp"

namespace convscope {

struct Row {
    int line = 0;
    std::vector<std::string> fields;  ///< Trimmed and unquoted. The last is not empty.

    /// Empty past the row's end.
    std::string_view at(std::size_t column) const {
        return column < fields.size() ? std::string_view(fields[column]) : "";
    }
    /// Joins the fields from `first` up to `end` again, with the separator between them.
    std::string joined(std::size_t first, std::size_t end, std::string_view separator) const;
};

/// The tab, semicolon, comma or pipe that most lines have outside quotes, if any.
std::optional<char> separator_of(std::span<const Line> lines);

/// Reads the lines as CSV, and leaves out the rows that are empty.
std::vector<Row> parse_table(std::span<const Line> lines, char separator);

/// As `lines_of`, but a line keeps its leading tabs, which stand for empty fields.
std::vector<Line> rows_of(std::string_view text);

/// A quoted CSV field. Text that a spreadsheet would run as a formula gets an apostrophe before it.
std::string csv_text(std::string_view text);

/// Parses "7", or "7.0" as spreadsheets and pandas write it.
std::optional<std::int64_t> parse_whole_number(std::string_view field);

/// Normalises a column heading for comparison: "Class_ID" gives "classid".
std::string heading_key(std::string_view field);

/// The column of the first of `keys` that the heading has.
std::optional<std::size_t> column_headed(const Row& heading,
                                         std::span<const std::string_view> keys);

}  // namespace convscope
