// Text as editors and spreadsheets save it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace convscope {

/// Without its byte-order mark, and converted if it is UTF-16 or Windows-1252. Throws an InputError
/// if it is no text.
std::string as_utf8(std::string_view bytes);

struct Line {
    int number = 0;  ///< From 1.
    std::string_view text;
};

/// Trimmed, and without the blank ones, whichever way they end.
std::vector<Line> lines_of(std::string_view text);

/// A field without the quotes that CSV puts round it.
std::string unquoted(std::string_view field);

/// Allows comments, and refuses deep nesting. Throws the library's exceptions for bad syntax.
nlohmann::ordered_json parse_json(std::string_view text);

}  // namespace convscope
