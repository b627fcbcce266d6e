// A figure as a list of shapes, texts and pictures, which each file format draws in its own way.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/base/picture_size.hpp"
#include "engine/render/colour_maps.hpp"
#include "engine/render/geometry.hpp"

namespace convscope {
namespace page {

using Ink = std::array<std::uint8_t, 4>;  ///< RGBA.

constexpr Ink kText{26, 32, 44, 255};
constexpr Ink kMuted{86, 96, 116, 255};

struct Rectangle {
    Rect rect;
    Ink ink{};
    float rounding = 0;
    float stroke = 0;  ///< The width of its outline. Zero fills it.
};

struct Line {
    std::vector<Point> points;
    Ink ink{};
    float width = 1;
    bool is_curve = false;  ///< The four points are a cubic Bézier curve's.
};

struct Text {
    std::string words;  ///< One line of valid UTF-8.
    Point anchor;       ///< Halfway up the line.
    float size = 14;
    Ink ink = kText;
    float align = 0;  ///< The share of its width that lies left of the anchor: 0, 0.5 or 1.
    bool is_bold = false;
};

struct Raster {
    Rect rect;
    Image image;  ///< RGB, or RGBA.
    bool is_sharp = false;
};

using Shape = std::variant<Rectangle, Line, Text, Raster>;

struct Mark {
    Shape shape;
    std::optional<Rect> clip;
};

}  // namespace page

/// What the user chooses of a figure.
struct FigureStyle {
    static constexpr PictureSize kSmallest{640, 400};
    static constexpr PictureSize kUsual{1000, 640};

    std::optional<std::string> title;
    std::optional<PictureSize> size;  ///< In points, of 1/96 inch.
    std::optional<float> scale;       ///< Pixels for each point: 2 in a PNG, and 1 in a GIF.
    bool is_clear = false;            ///< It has no background; otherwise a white one.
};

struct Page {
    PictureSize size;
    bool is_clear = false;
    std::string title;
    std::vector<page::Mark> marks;

    void add(page::Shape shape) { marks.push_back({std::move(shape)}); }
    /// One line within `rect`, shortened to fit.
    void add_text(const Rect& rect, page::Text text);
    /// With the scale's ends beside it, and `meaning` to its left.
    void add_colour_bar(Rect row, const ColourScale& scale, const std::string& meaning);
    /// Adds the title, and a line of facts below it.
    void add_heading(const std::string& words, const std::vector<std::string>& facts);
    /// What the margins and the heading leave.
    Rect body() const;
};

/// The scale's colours in one row.
Image colour_strip(const ColourScale& scale);

}  // namespace convscope
