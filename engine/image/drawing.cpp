#include "engine/image/drawing.hpp"

#include <algorithm>
#include <cmath>

namespace convscope {
namespace {

constexpr std::uint8_t kPaper = 255;

/// Paints an antialiased line with round ends.
void paint(Image& picture, std::array<int, 2> from, std::array<int, 2> to, bool erases) {
    const float radius = erases ? Drawing::kEraserRadius : Drawing::kBrushRadius;
    const auto span = [&](int axis) {
        const int reach = static_cast<int>(radius) + 1;
        return std::pair(std::max(std::min(from[axis], to[axis]) - reach, 0),
                         std::min(std::max(from[axis], to[axis]) + reach, Drawing::kSide - 1));
    };
    const auto run = static_cast<float>(to[0] - from[0]);
    const auto fall = static_cast<float>(to[1] - from[1]);
    for (int y = span(1).first; y <= span(1).second; ++y) {
        for (int x = span(0).first; x <= span(0).second; ++x) {
            const auto right = static_cast<float>(x - from[0]);
            const auto down = static_cast<float>(y - from[1]);
            const float along = std::clamp(
                (right * run + down * fall) / std::max(run * run + fall * fall, 1.0F), 0.0F, 1.0F);
            const float distance = std::hypot(right - along * run, down - along * fall);
            const auto cover = static_cast<std::uint8_t>(
                kPaper * std::clamp(radius + 0.5F - distance, 0.0F, 1.0F));
            std::uint8_t& sample = *picture.at(x, y);
            sample =
                erases ? std::max(sample, cover) : std::min<std::uint8_t>(sample, kPaper - cover);
        }
    }
}

}  // namespace

Drawing::Drawing(const std::vector<Stroke>& strokes)
    : picture_{kSide, kSide, 1, std::vector(std::size_t{kSide} * kSide, kPaper)} {
    for (const Stroke& stroke : strokes) {
        begin_stroke(stroke.erases);
        for (const auto& [x, y] : stroke.points) extend_stroke(x, y);
    }
}

bool Drawing::is_blank() const {
    return std::ranges::min(picture_.samples) > kPaper / 2;
}

bool Drawing::extend_stroke(int x, int y) {
    Stroke& stroke = strokes_.back();
    const std::array point{std::clamp(x, 0, kSide - 1), std::clamp(y, 0, kSide - 1)};
    if (!stroke.points.empty() && stroke.points.back() == point) return false;
    paint(picture_, stroke.points.empty() ? point : stroke.points.back(), point, stroke.erases);
    stroke.points.push_back(point);
    return true;
}

}  // namespace convscope
