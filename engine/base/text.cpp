#include "engine/base/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include <fmt/core.h>

namespace convscope {
namespace {

/// The length of the printable UTF-8 character that `text` starts with, or 0.
std::size_t printable_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
    std::size_t length = 2;
    char32_t smallest = 0xA0;  // Below this lie overlong forms and the C1 controls.
    if (lead >= 0xF0) {
        length = 4;
        smallest = 0x10000;
    } else if (lead >= 0xE0) {
        length = 3;
        smallest = 0x800;
    }
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
    char32_t code = lead & (0x7FU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if ((byte & 0xC0) != 0x80) return 0;
        code = code << 6 | (byte & 0x3F);
    }
    const bool reserved = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
    return code >= smallest && code <= 0x10FFFF && !reserved ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
    // This fast path for ASCII matters because the window checks every label in every frame.
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
        return std::string(text);
    std::string result;
    while (!text.empty()) {
        const std::size_t length = printable_length(text);
        if (length == 0) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        result += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

std::string ascii_lowercase(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return result;
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view kSpace = " \t\r\n";
    const std::size_t first = text.find_first_not_of(kSpace);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end()) return std::nullopt;
    return value;
}

bool natural_less(std::string_view left, std::string_view right) {
    const int order = strverscmp(ascii_lowercase(left).c_str(), ascii_lowercase(right).c_str());
    return order != 0 ? order < 0 : left < right;
}

std::string format_value(double value) {
    if (std::isnan(value)) return "NaN";
    if (value == 0) return "0";
    const double size = std::abs(value);
    if (size < 1e-3 || size >= 1e5) return fmt::format("{:.1e}", value);
    const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(size))), 0, 3);
    return fmt::format("{:.{}f}", value, decimals);
}

std::string format_count(std::int64_t count) {
    std::string digits = std::to_string(count);
    for (auto place = std::ssize(digits) - 3; place > 0; place -= 3)
        digits.insert(digits.begin() + place, ',');
    return digits;
}

std::string format_duration(double microseconds) {
    if (microseconds < 100) return fmt::format("{:.1f} µs", microseconds);
    if (microseconds < 1000) return fmt::format("{:.0f} µs", microseconds);
    return fmt::format("{:.{}f} ms", microseconds / 1000, microseconds < 10000 ? 2 : 1);
}

}  // namespace convscope
