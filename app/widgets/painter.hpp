#pragma once

#include <span>
#include <string_view>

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

/// Draws into the current ImGui window, in window units. Text is never read as a format or an id,
/// so names from users' files can be passed as they are.
class Painter {
public:
    Painter(const Faces& faces, const Colours& palette, float scale)
        : colours(palette), faces_(faces), scale_(scale) {}

    const Colours& colours;

    /// Points to whole window units.
    float px(float points) const;

    float text_width(std::string_view text, Font font) const;
    /// One line, centred vertically, and ended with "…" if it is too long. Returns its width.
    float text(const Rect& rect, std::string_view text, Font font, Colour colour,
               Align align = Align::Left) const;
    /// Wrapped to the rect's width, from its top. Returns the height.
    float paragraph(const Rect& rect, std::string_view text, Font font, Colour colour) const;
    Point paragraph_size(std::string_view text, Font font, float width) const;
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

private:
    const Face& face(Font font) const { return faces_[static_cast<int>(font)]; }
    float raw_width(std::string_view text, Font font) const;
    std::string shortened(std::string text, Font font, float width) const;

    const Faces& faces_;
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
