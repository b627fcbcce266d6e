#include "engine/io/number_list.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/io/text_file.hpp"

namespace convscope {
namespace {

constexpr std::string_view kBetween = " \t,;\"";

/// Checks only the first bytes, since most files that come here are large pictures.
bool starts_like_numbers(std::string_view bytes) {
    using namespace std::string_view_literals;
    constexpr std::size_t kEnough = 64;
    const std::string_view start = bytes.substr(0, kEnough);
    const bool is_wide = start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
    const std::size_t first = start.find_first_not_of("\xEF\xBB\xBF\xFF\xFE\0 \t\r\n\"+-."sv);
    return first != std::string_view::npos &&
           (start[first] == '#' || (start[first] >= '0' && start[first] <= '9')) &&
           (is_wide || start.find('\0') == std::string_view::npos);
}

}  // namespace

std::optional<Floats> parse_number_list(std::string_view bytes) {
    if (!starts_like_numbers(bytes)) return std::nullopt;
    const std::string text = as_utf8(bytes);
    Floats numbers;
    for (const auto& [number, line] : lines_of(text)) {
        if (line.starts_with('#')) continue;
        for (std::size_t at = line.find_first_not_of(kBetween); at != std::string_view::npos;) {
            const std::size_t end = std::min(line.find_first_of(kBetween, at), line.size());
            const std::size_t digits = at + (line[at] == '+' ? 1 : 0);
            float value = 0;
            const auto [stop, error] =
                std::from_chars(line.data() + digits, line.data() + end, value);
            if (error != std::errc{} || stop != line.data() + end || !std::isfinite(value)) {
                throw InputError(fmt::format("line {}: '{:.20}' is not a number", number,
                                             line.substr(at, end - at)));
            }
            numbers.push_back(value);
            at = line.find_first_not_of(kBetween, end);
        }
    }
    return numbers;
}

}  // namespace convscope
