#include "engine/figures/system_fonts.hpp"

#include <array>
#include <span>

#include <fontconfig/fontconfig.h>
#include <stb_truetype.h>

#include "engine/base/errors.hpp"
#include "engine/base/files.hpp"
#include "engine/base/on_demand.hpp"

namespace convscope {

struct SystemFonts::Catalogue {
    template <class Type>
    using Owned = std::unique_ptr<Type, void (*)(Type*)>;

    Owned<FcConfig> config{FcInitLoadConfigAndFonts(), FcConfigDestroy};
    std::array<Owned<FcFontSet>, 2> by_weight{sorted(FC_WEIGHT_REGULAR), sorted(FC_WEIGHT_BOLD)};

    /// The user's language decides between the Chinese and the Japanese form of a character.
    Owned<FcFontSet> sorted(int weight) const {
        if (!config) return {nullptr, FcFontSetDestroy};
        const Owned<FcPattern> wanted(FcNameParse(reinterpret_cast<const FcChar8*>("sans-serif")),
                                      FcPatternDestroy);
        FcPatternAddInteger(wanted.get(), FC_WEIGHT, weight);
        FcConfigSubstitute(config.get(), wanted.get(), FcMatchPattern);
        FcDefaultSubstitute(wanted.get());
        FcResult result{};
        return {FcFontSort(config.get(), wanted.get(), FcFalse, nullptr, &result),
                FcFontSetDestroy};
    }
};

float line_height_in_ems(std::string_view bytes, int index) {
    constexpr std::size_t kHeaderBytes = 64;
    if (bytes.size() < kHeaderBytes) return 0;
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    const int offset = stbtt_GetFontOffsetForIndex(data, index);
    stbtt_fontinfo font{};
    if (offset < 0 || stbtt_InitFont(&font, data, offset) == 0) return 0;
    return stbtt_ScaleForMappingEmToPixels(&font, 1) / stbtt_ScaleForPixelHeight(&font, 1);
}

SystemFonts::SystemFonts() = default;
SystemFonts::~SystemFonts() = default;

const SystemFont* SystemFonts::load(const std::string& file, int index) {
    const auto [entry, is_new] = loaded_.try_emplace({file, index});
    SystemFont& font = entry->second;
    try {
        if (is_new) font = {read_file(file), index};
    } catch (const FileError&) {
        return nullptr;
    }
    if (is_new && line_height_in_ems(font.bytes, index) == 0) font = {};
    return font.bytes.empty() ? nullptr : &font;
}

const SystemFont* SystemFonts::find(char32_t character, bool is_bold) {
    if (why_lacking(SystemLibrary::Fontconfig)) return nullptr;
    if (!catalogue_) catalogue_ = std::make_unique<Catalogue>();
    const FcFontSet* fonts = catalogue_->by_weight[is_bold ? 1 : 0].get();
    if (!fonts) return nullptr;
    for (const FcPattern* pattern : std::span(fonts->fonts, fonts->nfont)) {
        FcCharSet* characters = nullptr;
        FcChar8* file = nullptr;
        if (FcPatternGetCharSet(pattern, FC_CHARSET, 0, &characters) != FcResultMatch ||
            FcCharSetHasChar(characters, character) == FcFalse ||
            FcPatternGetString(pattern, FC_FILE, 0, &file) != FcResultMatch)
            continue;
        FcBool is_coloured = FcFalse;
        FcPatternGetBool(pattern, FC_COLOR, 0, &is_coloured);
        if (is_coloured == FcTrue) continue;
        int index = 0;
        FcPatternGetInteger(pattern, FC_INDEX, 0, &index);
        // The upper half names an instance of a variable font, of which ImGui draws the default.
        if (const SystemFont* font = load(reinterpret_cast<const char*>(file), index & 0xFFFF))
            return font;
    }
    return nullptr;
}

}  // namespace convscope
