#include "app/widgets/line_breaks.hpp"

#include <algorithm>

#include <imgui.h>
#include <imgui_internal.h>

#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

constexpr std::u32string_view kNeverFirst =
    U" ,.;:!?)]%、。，．；：！？）］｝〉》」』】〕”’…ー々・";
constexpr std::u32string_view kNeverLast = U"([（［｛〈《「『【〔“‘";

bool is_ideograph(char32_t character) {
    return (character >= 0x2E80 && character <= 0x9FFF) ||
           (character >= 0xF900 && character <= 0xFAFF) ||
           (character >= 0xFF00 && character <= 0xFF9F);
}

bool can_break_between(char32_t before, char32_t after) {
    if (before == ' ') return after != ' ';
    return (is_ideograph(before) || is_ideograph(after)) &&
           kNeverFirst.find(after) == std::u32string_view::npos &&
           kNeverLast.find(before) == std::u32string_view::npos;
}

/// Returns the length in bytes.
std::size_t first_character(std::string_view text, char32_t& character) {
    unsigned code = 0;
    const int length = ImTextCharFromUtf8(&code, text.begin(), text.end());
    character = code;
    return std::clamp<std::size_t>(length, 1, text.size());
}

}  // namespace

std::string printable_lines(std::string_view text) {
    std::string lines;
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
        const std::string_view line = text.substr(0, end);
        lines += printable(line.ends_with('\r') ? line.substr(0, end - 1) : line) + '\n';
        text.remove_prefix(end + 1);
    }
    return lines + printable(text);
}

std::vector<std::size_t> line_breaks(std::string_view text, float width,
                                     const std::function<float(std::string_view)>& measure) {
    std::vector<std::size_t> breaks;
    std::size_t start = 0;   // Of the line.
    std::size_t chance = 0;  // The last place at which it could end.
    float used = 0;
    char32_t before = 0;
    for (std::size_t at = 0; at < text.size();) {
        char32_t character = 0;
        const std::size_t length = first_character(text.substr(at), character);
        if (can_break_between(before, character)) chance = at;
        used += measure(text.substr(at, length));
        if (character == '\n') {
            start = at + 1;
            used = 0;
        } else if (used > width && character != ' ' && at > start) {
            at = start = breaks.emplace_back(chance > start ? chance : at);
            used = 0;
            continue;
        }
        before = character;
        at += length;
    }
    return breaks;
}

std::string with_breaks(std::string_view text, std::span<const std::size_t> breaks) {
    std::string lines;
    std::size_t start = 0;
    for (const std::size_t offset : breaks) {
        lines.append(text.substr(start, offset - start)).push_back('\n');
        start = offset;
    }
    return lines.append(text.substr(start));
}

}  // namespace convscope::app
