// Boxes on a picture, and non-maximum suppression.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace convscope {

struct Box {
    float left = 0;
    float top = 0;
    float right = 0;
    float bottom = 0;

    static Box about(float x, float y, float width, float height) {
        return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
    }
    float area() const { return (right - left) * (bottom - top); }
    bool operator==(const Box&) const = default;
};

/// Intersection over union (IoU). It is zero for an empty box.
float overlap_of(const Box& a, const Box& b);

/// Greedy non-maximum suppression of `count` boxes that come best first. Returns the places of at
/// most `most`, none of which is hidden by an earlier one.
std::vector<int> suppress(int count, std::size_t most,
                          const std::function<bool(int better, int worse)>& hides);

}  // namespace convscope
