#include "engine/render/mask_file.hpp"

#include <algorithm>
#include <cmath>

#include "engine/base/errors.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/model/input.hpp"
#include "engine/render/task_pictures.hpp"

namespace convscope {

NamedTensors mask_arrays(const Model& model, const Segmentation& mask,
                         std::optional<PictureSize> picture) {
    const MapLayout& size = mask.layout;
    if (!picture || model.card.preprocessing.framing.fit == Fit::Digit) {
        const Shape shape = size.depth > 1 ? Shape{size.depth, size.height, size.width}
                                           : Shape{size.height, size.width};
        return {{"mask", {shape, {mask.classes.begin(), mask.classes.end()}}},
                {"confidence", {shape, mask.confidence}}};
    }
    const FramedPart part = framed_part(model, picture);
    const auto nearest = [](int pixel, double start, double length, int count) {
        return static_cast<int>(std::floor((pixel + 0.5 - start) / length * count));
    };
    Tensor classes = Tensor::with_shape({picture->height, picture->width});
    Tensor confidence = classes;
    for (int i = 0; i < std::ssize(classes.values); ++i) {
        const int y =
            nearest(i / picture->width, part.source.top, part.source.height, part.size.height);
        const int x =
            nearest(i % picture->width, part.source.left, part.source.width, part.size.width);
        const bool is_seen = y >= 0 && y < part.size.height && x >= 0 && x < part.size.width;
        const int place = (part.top + y) * size.width + part.left + x;
        classes.values[i] = is_seen ? mask.classes[place] : -1.0F;
        confidence.values[i] = is_seen ? mask.confidence[place] : 0;
    }
    return {{"mask", std::move(classes)}, {"confidence", std::move(confidence)}};
}

void write_mask(const Path& file, const NamedTensors& arrays) {
    constexpr int kUnseen = 255;
    if (extension_of(file) == ".npz") return write_npz(file, arrays);
    const Tensor& classes = arrays.front().second;
    if (classes.shape.size() > 2 || std::ranges::max(classes.values) >= kUnseen)
        throw FileError(
            file, "a PNG holds neither a volume nor more than 255 classes; give --out FILE.npz");
    Image indices =
        Image::black(static_cast<int>(classes.shape[1]), static_cast<int>(classes.shape[0]), 1);
    std::ranges::transform(classes.values, indices.samples.begin(), [](float index) {
        return index < 0 ? kUnseen : static_cast<int>(index);
    });
    std::vector<std::uint8_t> palette;
    for (int index = 0; index < kUnseen; ++index)
        std::ranges::copy(class_colour(index), std::back_inserter(palette));
    palette.resize(palette.size() + 3);
    write_png(file, indices, FileKind::Picture, palette);
}

}  // namespace convscope
