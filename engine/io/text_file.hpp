// Text as editors and spreadsheets save it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

namespace convscope {

/// Decodes UTF-8, or UTF-16 where a byte-order mark says so. Anything else is an InputError, as
/// nothing in a file tells one code page from another.
std::string as_utf8(std::string_view bytes);

struct Line {
    int number = 0;  ///< From 1.
    std::string_view text;
};

/// Splits text at any kind of line ending, trims each line, and drops the blank ones.
std::vector<Line> lines_of(std::string_view text);

/// Allows comments, and refuses deep nesting. Throws the library's exceptions for bad syntax.
/// An ordered object takes quadratic time to build, so ask for `nlohmann::json` if it may be large.
template <class Json = nlohmann::ordered_json>
Json parse_json(std::string_view text);

}  // namespace convscope
