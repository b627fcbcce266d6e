#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace convscope {

/// Valid UTF-8 on one line: control characters and stray bytes become \xNN, so that a name from a
/// file can neither steer a terminal nor break a report.
std::string printable(std::string_view text);

std::string ascii_lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);

/// The number, if the whole of `text` is one.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// The order in which people number files: "2.png" comes before "10.png", and case is ignored.
bool natural_less(std::string_view left, std::string_view right);

/// About three significant digits, and an exponent only for the very small or large.
std::string format_value(double value);

/// "62,357,608"
std::string format_count(std::int64_t count);

/// "412 µs" or "21.4 ms".
std::string format_duration(double microseconds);

}  // namespace convscope
