#pragma once

#include <array>
#include <deque>
#include <set>
#include <string_view>
#include <vector>

#include "app/widgets/style.hpp"
#include "engine/figures/system_fonts.hpp"

namespace convscope::app {

struct Face {
    ImFont* font = nullptr;
    float size = 0;
};

bool is_bold(Font font);

/// The window's type. Each face starts with Latin-1, and gains other characters as they are met:
/// from the embedded font if it has them, and otherwise from the system's.
class Fonts {
public:
    const Face& operator[](Font font) const { return faces_[static_cast<int>(font)]; }

    /// Notes the characters that the face lacks.
    void meet(std::string_view text, Font font);
    /// Whether any have been noted since the last `load`.
    bool lacks_glyphs() const { return lacks_glyphs_; }

    /// Replaces the fonts of the current ImGui context. Between frames.
    void load(float scale);

private:
    static constexpr int kCount = 7;

    Face load_face(int index, float scale);
    const ImWchar* keep(std::vector<ImWchar> ranges);

    std::array<Face, kCount> faces_;
    std::array<std::set<ImWchar>, kCount> met_;
    bool lacks_glyphs_ = false;
    SystemFonts system_;
    std::deque<std::vector<ImWchar>> ranges_;  ///< ImGui keeps pointers to these.
};

}  // namespace convscope::app
