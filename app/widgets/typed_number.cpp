#include "app/widgets/typed_number.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "engine/base/text.hpp"

namespace convscope::app {

std::optional<float> parse_typed_number(std::string_view text) {
    text = trimmed(text);
    for (const std::string_view unit : {"%", "°", "px", "/255"}) {
        if (text.ends_with(unit)) text = trimmed(text.substr(0, text.size() - unit.size()));
    }
    std::string plain(text);
    constexpr std::string_view kMinus = "−";
    if (plain.starts_with(kMinus)) plain.replace(0, kMinus.size(), 1, '-');
    if (plain.starts_with('+') && !plain.starts_with("+-")) plain.erase(0, 1);
    std::ranges::replace(plain, ',', '.');
    float value = 0;
    const char* last = plain.data() + plain.size();
    const auto [end, error] = std::from_chars(plain.data(), last, value);
    if (error != std::errc{} || end != last || !std::isfinite(value)) return std::nullopt;
    return value + 0.0F;
}

}  // namespace convscope::app
