#include "engine/image/framing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

// nearbyint rounds halves to even, as Python does.
namespace convscope {
namespace {

/// The width and height of the scaled picture, which for a thin one can be past an int's range.
std::pair<double, double> scaled_size(PictureSize picture, const Framing& framing,
                                      PictureSize input) {
    const Fit fit = framing.fit;
    const PictureSize target = framing.resize.value_or(input);
    const double width = 1.0 * picture.width * target.height / picture.height;
    const double height = 1.0 * picture.height * target.width / picture.width;
    if (fit == Fit::Stretch) return {target.width, target.height};
    if (fit != Fit::Crop) {
        const auto side = [&](double exact, int most) {
            return std::clamp<double>(
                framing.is_top_left ? std::floor(exact) : std::nearbyint(exact), 1, most);
        };
        return {side(width, target.width), side(height, target.height)};
    }
    // torchvision's Resize rounds the long side down; timm's for oblong inputs, to the nearest.
    const auto whole = [&](double side) {
        return framing.resize && target.width != target.height ? std::nearbyint(side)
                                                               : std::floor(side);
    };
    return {std::max<double>(target.width, whole(width)),
            std::max<double>(target.height, whole(height))};
}

struct Stretch {
    double start = 0;
    double length = 0;
    int first = 0;
    int count = 0;
};

Stretch centred(int side, double scaled, int input, const Framing& framing) {
    if (scaled <= input) {
        const auto count = static_cast<int>(scaled);
        if (framing.is_top_left) return {0, 1.0 * side, 0, count};
        return {0, 1.0 * side, (input - count + (framing.fit == Fit::Pad ? 1 : 0)) / 2, count};
    }
    const double half = (scaled - input) / 2;
    const double step = side / scaled;
    return {
        step * (framing.rounding == CropRounding::Down ? std::floor(half) : std::nearbyint(half)),
        step * input, 0, input};
}

}  // namespace

FramedPart place(PictureSize picture, const Framing& framing, PictureSize input) {
    const auto [width, height] = scaled_size(picture, framing, input);
    const Stretch x = centred(picture.width, width, input.width, framing);
    const Stretch y = centred(picture.height, height, input.height, framing);
    return {{x.start, y.start, x.length, y.length}, x.first, y.first, {x.count, y.count}};
}

Box FramedPart::on_picture(const Box& box) const {
    const auto x = [this](double at) {
        return static_cast<float>(source.left +
                                  source.width * std::clamp((at - left) / size.width, 0.0, 1.0));
    };
    const auto y = [this](double at) {
        return static_cast<float>(source.top +
                                  source.height * std::clamp((at - top) / size.height, 0.0, 1.0));
    };
    return {x(box.left), y(box.top), x(box.right), y(box.bottom)};
}

std::optional<float> border_sample(Fit fit) {
    constexpr float kUltralyticsGrey = 114;
    if (fit == Fit::Whole) return std::nullopt;
    return fit == Fit::Letterbox ? kUltralyticsGrey : 0;
}

}  // namespace convscope
