#include "engine/figures/typeface.hpp"

#include <array>

#include <stb_truetype.h>
#include <utf8proc.h>

#include "engine/base/text.hpp"

namespace convscope {

// See cmake/embed.cmake.
namespace embedded {
extern const std::string_view kRegularFont;
extern const std::string_view kBoldFont;
}  // namespace embedded

namespace {

const stbtt_fontinfo& font_info(bool is_bold) {
    static const std::array<stbtt_fontinfo, 2> fonts = [] {
        std::array<stbtt_fontinfo, 2> both{};
        for (int i = 0; i < 2; ++i)
            stbtt_InitFont(&both[i],
                           reinterpret_cast<const unsigned char*>(own_font(i == 1).data()), 0);
        return both;
    }();
    return fonts[is_bold ? 1 : 0];
}

}  // namespace

std::string_view own_font(bool is_bold) {
    return is_bold ? embedded::kBoldFont : embedded::kRegularFont;
}

float em_of(float size) {
    const stbtt_fontinfo& font = font_info(false);
    return stbtt_ScaleForPixelHeight(&font, size) / stbtt_ScaleForMappingEmToPixels(&font, 1);
}

float baseline_below_middle(float size) {
    int ascent = 0;
    stbtt_GetFontVMetrics(&font_info(false), &ascent, nullptr, nullptr);
    return ascent * stbtt_ScaleForPixelHeight(&font_info(false), size) - size / 2;
}

std::vector<Character> characters_of(std::string_view text, bool is_bold) {
    const stbtt_fontinfo& font = font_info(is_bold);
    std::vector<Character> characters;
    while (!text.empty()) {
        utf8proc_int32_t code = 0;
        const utf8proc_ssize_t length = utf8proc_iterate(
            reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
        if (length <= 0) break;
        const int glyph = stbtt_FindGlyphIndex(&font, code);
        int advance = 0;
        stbtt_GetGlyphHMetrics(&font, glyph, &advance, nullptr);
        characters.push_back(
            {text.substr(0, length), static_cast<char32_t>(code), glyph != 0,
             glyph == 0 ? 1 : advance * stbtt_ScaleForMappingEmToPixels(&font, 1)});
        text.remove_prefix(length);
    }
    return characters;
}

std::string fitted_text(std::string_view text, float size, bool is_bold, float width) {
    std::string shown = printable(text);
    float left = width / em_of(size);
    std::size_t kept = 0;
    for (const Character& each : characters_of(shown, is_bold)) {
        left -= each.ems;
        if (left < 0) return shown.substr(0, kept) + "…";
        if (left >= 1) kept += each.bytes.size();
    }
    return shown;
}

}  // namespace convscope
