#pragma once

#include <array>
#include <vector>

#include "engine/image/image.hpp"

namespace convscope {

struct Stroke {
    bool erases = false;
    std::vector<std::array<int, 2>> points;  ///< x and y, in the drawing's pixels.

    bool operator==(const Stroke&) const = default;
};

/// Black ink on white paper.
class Drawing {
public:
    static constexpr int kSide = 280;
    static constexpr float kBrushRadius = 9;
    static constexpr float kEraserRadius = 20;

    explicit Drawing(const std::vector<Stroke>& strokes = {});

    const Image& picture() const { return picture_; }
    const std::vector<Stroke>& strokes() const { return strokes_; }
    bool is_blank() const;

    void begin_stroke(bool erases) { strokes_.push_back({erases}); }
    /// A point off the paper moves to its edge. Returns false if the stroke is there already.
    bool extend_stroke(int x, int y);

private:
    Image picture_;
    std::vector<Stroke> strokes_;
};

}  // namespace convscope
