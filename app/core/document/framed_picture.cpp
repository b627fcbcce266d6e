#include "app/core/document/framed_picture.hpp"

#include <algorithm>

namespace convscope::app {

std::shared_ptr<const FramedPicture> framed_if_cropped(const Image& picture, const Framing& framing,
                                                       PictureSize input) {
    if (framing.fit == Fit::Digit) return nullptr;
    const Region part = place({picture.width, picture.height}, framing, input).source;
    const auto share = [](double length, int side) { return static_cast<float>(length / side); };
    const Rect kept{share(part.left, picture.width), share(part.top, picture.height),
                    share(part.width, picture.width), share(part.height, picture.height)};
    if (kept.width * kept.height > 0.99F) return nullptr;

    // Single samples, so that a large photo does not hold up its maps.
    constexpr int kLongSide = 128;
    const std::int64_t longer = std::max(picture.width, picture.height);
    const auto shrunk = [longer](std::int64_t side) {
        return static_cast<int>(std::max<std::int64_t>(1, side * kLongSide / longer));
    };
    Image whole = Image::black(shrunk(picture.width), shrunk(picture.height), picture.channels);
    for (int y = 0; y < whole.height; ++y) {
        const auto row = static_cast<int>((y + 0.5) * picture.height / whole.height);
        for (int x = 0; x < whole.width; ++x) {
            const auto column = static_cast<int>((x + 0.5) * picture.width / whole.width);
            std::copy_n(picture.at(column, row), picture.channels, whole.at(x, y));
        }
    }
    return std::make_shared<FramedPicture>(std::move(whole), kept);
}

}  // namespace convscope::app
