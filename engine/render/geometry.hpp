#pragma once

#include <algorithm>

namespace convscope {

struct Point {
    float x = 0;
    float y = 0;

    Point operator+(Point other) const { return {x + other.x, y + other.y}; }
    Point operator-(Point other) const { return {x - other.x, y - other.y}; }
    Point operator*(float factor) const { return {x * factor, y * factor}; }
};

struct Rect {
    float left = 0;
    float top = 0;
    float width = 0;
    float height = 0;

    bool operator==(const Rect&) const = default;

    float right() const { return left + width; }
    float bottom() const { return top + height; }
    Point origin() const { return {left, top}; }
    Point end() const { return {right(), bottom()}; }
    Point centre() const { return {left + width / 2, top + height / 2}; }

    bool contains(Point p) const {
        return p.x >= left && p.x < right() && p.y >= top && p.y < bottom();
    }
    bool overlaps(const Rect& other) const {
        return left < other.right() && other.left < right() && top < other.bottom() &&
               other.top < bottom();
    }

    /// With a size of zero or less if they do not overlap.
    Rect intersection(const Rect& other) const {
        const Point first{std::max(left, other.left), std::max(top, other.top)};
        return {first.x, first.y, std::min(right(), other.right()) - first.x,
                std::min(bottom(), other.bottom()) - first.y};
    }

    Rect inset(float by) const { return {left + by, top + by, width - 2 * by, height - 2 * by}; }

    /// The largest centred part whose width is `aspect` times its height.
    Rect fit(float aspect) const {
        const float w = std::min(width, height * aspect);
        return {centre().x - w / 2, centre().y - w / aspect / 2, w, w / aspect};
    }

    /// Each of these removes a slice, and a gap after it, and returns the slice.
    Rect cut_top(float size, float gap = 0) {
        const Rect slice{left, top, width, size};
        top += size + gap;
        height -= size + gap;
        return slice;
    }
    Rect cut_bottom(float size, float gap = 0) {
        height -= size + gap;
        return {left, bottom() + gap, width, size};
    }
    Rect cut_left(float size, float gap = 0) {
        const Rect slice{left, top, size, height};
        left += size + gap;
        width -= size + gap;
        return slice;
    }
    Rect cut_right(float size, float gap = 0) {
        width -= size + gap;
        return {right() + gap, top, size, height};
    }
};

}  // namespace convscope
