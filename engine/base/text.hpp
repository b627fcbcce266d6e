#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace convscope {

/// Makes text valid UTF-8 on one line: control characters and stray bytes become \xNN, so that a
/// name from a file can neither control a terminal nor break a report.
std::string printable(std::string_view text);

std::string ascii_lowercase(std::string_view text);
std::string_view trimmed(std::string_view text);

/// The number, if the whole of `text` is one.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Compares in natural order, ignoring case: "2.png" comes before "10.png".
bool natural_less(std::string_view left, std::string_view right);

/// Formats about three significant digits, with an exponent only for very small or large values.
std::string format_value(double value);

/// Formats a count as "62,357,608".
std::string format_count(std::int64_t count);

/// Formats a duration as "412 µs" or "21.4 ms".
std::string format_duration(double microseconds);

}  // namespace convscope
