#include "engine/render/feature_sheet.hpp"

#include <algorithm>
#include <cmath>

#include "engine/base/errors.hpp"
#include "engine/image/transform.hpp"
#include "engine/render/pictures.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope {

Image feature_sheet(std::span<const float> values, const TensorDesc& tensor, int columns,
                    int most) {
    constexpr int kSide = 56;
    constexpr int kGap = 2;
    if (values.empty()) throw InputError(tensor.label() + " is empty");
    const auto draw = [&](std::span<const float> stored, int width) {
        Floats map(stored.begin(), stored.end());
        for (float& value : map) value -= tensor.zero();
        const ColourMap colours = tensor.is_signed ? ColourMap::DivergingDark : ColourMap::Ember;
        return coloured(map, width, ColourScale::spanning(colours, largest_finite_magnitude(map)));
    };
    const MapLayout layout = tensor.layout();
    if (layout.is_vector()) {
        // Its squares fill about one row of maps.
        const int room = columns * (kSide + kGap) - kGap;
        const int side =
            std::clamp(static_cast<int>(std::sqrt(room * kSide / layout.channels)), 1, kSide);
        const Image units = draw(values, std::min(layout.channels, room / side));
        return enlarged(units, units.height * side);
    }
    const int longer = std::max(layout.width, layout.height);
    const Floats ordered = tensor.as_maps({values.begin(), values.end()});
    std::vector<Image> maps;
    for (int channel = 0; channel < std::min(layout.channels, most); ++channel) {
        const Image map =
            draw(std::span(ordered).subspan(
                     channel * layout.plane() + layout.depth / 2 * layout.slice(), layout.slice()),
                 layout.width);
        maps.push_back(resample(
            map, {0, 0, 1.0 * map.width, 1.0 * map.height}, std::max(kSide * map.width / longer, 1),
            layout.is_signal ? kSide / 3 : std::max(kSide * map.height / longer, 1),
            longer > kSide ? Interpolation::Bilinear : Interpolation::Nearest));
    }
    const auto count = static_cast<int>(maps.size());
    return tiled(maps, std::min(count, columns), kernels::divide_up(count, columns), kGap);
}

}  // namespace convscope
