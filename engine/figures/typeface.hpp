// The embedded font. A size is the height of its line, from descender to ascender, as in ImGui.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convscope {

std::string_view own_font(bool is_bold);

float em_of(float size);
/// How far the baseline lies below the middle of the line.
float baseline_below_middle(float size);

struct Character {
    std::string_view bytes;
    char32_t code = 0;
    bool is_in_own_font = false;
    float ems = 1;  ///< Its advance. One that the font lacks counts as square.
};

/// Up to the first byte that is not UTF-8.
std::vector<Character> characters_of(std::string_view text, bool is_bold);

/// The text made printable, and ended with "…" if it would be wider than `width`.
std::string fitted_text(std::string_view text, float size, bool is_bold, float width);

}  // namespace convscope
