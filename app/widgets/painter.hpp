#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "app/widgets/style.hpp"
#include "engine/render/geometry.hpp"

namespace convscope::app {

inline ImVec2 to_imgui(Point point) {
    return {point.x, point.y};
}
inline Point from_imgui(ImVec2 point) {
    return {point.x, point.y};
}

/// The part of `rect` that a map of this layout fills, on whole pixels.
Rect fit_map(const Rect& rect, const MapLayout& layout);

enum class Align : std::uint8_t { Left, Centre, Right };

class Fonts;

/// Draws into the current ImGui window, in pixels. Text is never read as a format or an id,
/// so names from users' files can be passed as they are.
class Painter {
public:
    Painter(Fonts& fonts, const Colours& palette, float scale)
        : colours(palette), fonts_(fonts), scale_(scale) {}

    const Colours& colours;

    /// Whether this is for a figure, which has no controls and no selection.
    static bool is_figure();
    /// Words on how to use the window, which a figure leaves out.
    static std::string advice(std::string words) { return is_figure() ? "" : std::move(words); }

    /// Points to whole pixels.
    float px(float points) const;

    float text_width(std::string_view text, Font font) const;
    /// One line, centred vertically, and ended with "…" if it is too long. Returns its width.
    float text(const Rect& rect, std::string_view text, Font font, Colour colour,
               Align align = Align::Left) const;
    /// Wrapped to the rect's width, from its top, with its own line breaks kept. Returns the
    /// height.
    float paragraph(const Rect& rect, std::string_view text, Font font, Colour colour) const;
    Point paragraph_size(std::string_view text, Font font, float width) const;
    /// For text that ImGui draws itself, as in a menu: has any glyphs that it needs loaded.
    void load_glyphs(std::string_view text, Font font = Font::Body) const;
    /// A section's heading.
    void heading(const Rect& rect, std::string_view text) const;

    void fill(const Rect& rect, Colour colour, float rounding_points = 0) const;
    /// Just outside the rect.
    void outline(const Rect& rect, Colour colour, float points, float rounding_points = 0) const;
    void line(Point from, Point to, Colour colour, float points = 1) const;
    void polyline(std::span<const Point> corners, Colour colour, float points) const;
    void dot(Point centre, float radius_points, Colour colour) const;
    /// An S-shaped curve that is level at both ends.
    void bend(Point from, Point to, Colour colour, float points = 1) const;
    /// `part` is in shares of the texture.
    static void picture(const Rect& rect, unsigned texture, const Rect& part = {0, 0, 1, 1},
                        Colour tint = IM_COL32_WHITE);

protected:
    /// Makes it the font of ImGui's own widgets, until ImGui::PopFont.
    void push_font(Font font) const;
    /// The offsets at which a new line must start, for the text to fit the width.
    std::vector<std::size_t> breaks_in(std::string_view text, Font font, float width) const;

private:
    std::string prepared(std::string_view text, Font font) const;
    std::string prepared_lines(std::string_view text, Font font, float width) const;
    float raw_width(std::string_view text, Font font) const;
    std::string shortened(std::string text, Font font, float width) const;

    Fonts& fonts_;
    float scale_;
};

/// Limits drawing to a rect while it lives.
class Clip {
public:
    explicit Clip(const Rect& rect) {
        ImGui::PushClipRect(to_imgui(rect.origin()), to_imgui(rect.end()), true);
    }
    Clip(const Clip&) = delete;
    Clip& operator=(const Clip&) = delete;
    ~Clip() { ImGui::PopClipRect(); }
};

}  // namespace convscope::app
