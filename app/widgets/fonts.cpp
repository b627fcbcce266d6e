#include "app/widgets/fonts.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <stb_truetype.h>

#include "app/widgets/imgui_compat.hpp"
#include "engine/figures/typeface.hpp"

namespace convscope::app {
namespace {

struct FaceDesign {
    float points;
    bool is_bold;
};

// In Font's order.
constexpr std::array<FaceDesign, 7> kDesigns{
    {{16, false}, {14, false}, {16, true}, {13, true}, {21, true}, {40, true}, {12, false}}};

// Latin-1, punctuation, arrows and the minus sign: all that the window's own words need at first.
constexpr std::array<ImWchar, 8> kFirstRanges{0x20,   0xFF,   0x2010, 0x203A,
                                              0x2190, 0x2193, 0x2212, 0x2212};

ImFont* add_font(std::string_view bytes, int index, float size, const ImWchar* ranges,
                 bool merges) {
    ImFontConfig config;
    config.FontNo = index;
    config.MergeMode = merges;
    config.OversampleH = 2;
    config.RasterizerMultiply = 1.1F;
    // ImGui's signature lacks the const, but it only reads.
    config.FontData = const_cast<char*>(bytes.data());
    config.FontDataSize = static_cast<int>(bytes.size());
    config.SizePixels = size;
    config.GlyphRanges = ranges;
    return compat::add_borrowed_font(config);
}

}  // namespace

bool is_bold(Font font) {
    return kDesigns[static_cast<int>(font)].is_bold;
}

void Fonts::meet(std::string_view text, Font font) {
    const auto index = static_cast<int>(font);
    while (!text.empty()) {
        unsigned character = static_cast<unsigned char>(text[0]);
        const int length =
            character < 0x80 ? 1 : ImTextCharFromUtf8(&character, text.begin(), text.end());
        text.remove_prefix(std::clamp<std::size_t>(length, 1, text.size()));
        const auto code = static_cast<ImWchar>(character);
        if (character >= 0x80 && !compat::has_glyph(*faces_[index].font, code))
            lacks_glyphs_ |= met_[index].insert(code).second;
    }
}

const ImWchar* Fonts::keep(std::vector<ImWchar> ranges) {
    ranges.push_back(0);
    return ranges_.emplace_back(std::move(ranges)).data();
}

Face Fonts::load_face(int index, float scale) {
    const auto [points, is_bold] = kDesigns[index];
    const std::string_view own = own_font(is_bold);
    stbtt_fontinfo own_info{};
    stbtt_InitFont(&own_info, reinterpret_cast<const unsigned char*>(own.data()), 0);

    std::vector<ImWchar> own_ranges(kFirstRanges.begin(), kFirstRanges.end());
    std::map<const SystemFont*, std::vector<ImWchar>> borrowed;
    for (const ImWchar character : met_[index]) {
        if (stbtt_FindGlyphIndex(&own_info, character) != 0) {
            own_ranges.insert(own_ranges.end(), 2, character);
        } else if (const SystemFont* font = system_.find(character, is_bold)) {
            borrowed[font].insert(borrowed[font].end(), 2, character);
        }
    }
    const float size = std::round(points * scale);
    const Face face{add_font(own, 0, size, keep(std::move(own_ranges)), false), size};
    // Fonts differ in the room above and below their letters, so it is their ems that are matched.
    const float em = size / line_height_in_ems(own, 0);
    for (auto& [font, ranges] : borrowed) {
        add_font(font->bytes, font->index, em * line_height_in_ems(font->bytes, font->index),
                 keep(std::move(ranges)), true);
    }
    return face;
}

void Fonts::load(float scale) {
    ImGui::GetIO().Fonts->Clear();
    ranges_.clear();
    for (int i = 0; i < kCount; ++i) faces_[i] = load_face(i, scale);
    lacks_glyphs_ = false;
}

}  // namespace convscope::app
