#include "engine/io/unicode.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <utf8proc.h>

namespace convscope {
namespace {

std::string mapped(std::string_view text, unsigned options) {
    utf8proc_uint8_t* result = nullptr;
    // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): the options are bits.
    const utf8proc_ssize_t length =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                     &result, static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE));
    // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(result, std::free);
    return length < 0 ? std::string(text) : std::string(result, result + length);
}

}  // namespace

std::string composed(std::string_view text) {
    return mapped(text, UTF8PROC_COMPOSE);
}

std::string decomposed(std::string_view text) {
    return mapped(text, UTF8PROC_DECOMPOSE);
}

std::string caseless(std::string_view text) {
    return mapped(text, UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

std::u32string code_points(std::string_view text) {
    constexpr char32_t kEscapes = 0xDC00;
    std::u32string points;
    while (!text.empty()) {
        const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
        utf8proc_int32_t point = 0;
        const utf8proc_ssize_t length = utf8proc_iterate(bytes, std::ssize(text), &point);
        points += length > 0 ? static_cast<char32_t>(point) : kEscapes + bytes[0];
        text.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
    }
    return points;
}

}  // namespace convscope
