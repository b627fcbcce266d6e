#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace convscope {

/// A font of the system's, in memory.
struct SystemFont {
    std::string bytes;
    int index = 0;  ///< Within a collection.
};

/// The height from a font's descender to its ascender, in ems, by which ImGui sizes it. Zero if
/// ImGui cannot draw with it, as with a font of bitmaps.
float line_height_in_ems(std::string_view bytes, int index);

/// Asks fontconfig, which is started only by the first question.
class SystemFonts {
public:
    SystemFonts();
    SystemFonts(const SystemFonts&) = delete;
    SystemFonts& operator=(const SystemFonts&) = delete;
    ~SystemFonts();

    /// The sans-serif font that the system prefers for the character, or null if it has none. It
    /// lives as long as this does.
    const SystemFont* find(char32_t character, bool is_bold);

private:
    struct Catalogue;

    const SystemFont* load(const std::string& file, int index);

    std::unique_ptr<Catalogue> catalogue_;
    std::map<std::pair<std::string, int>, SystemFont> loaded_;  ///< With no bytes if unusable.
};

}  // namespace convscope
