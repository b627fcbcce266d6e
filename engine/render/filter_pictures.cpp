#include "engine/render/filter_pictures.hpp"

#include <algorithm>
#include <cmath>

#include "engine/render/colour_maps.hpp"
#include "engine/render/pictures.hpp"
#include "kernels/common/scalar.hpp"

namespace convscope {
namespace {

constexpr int kLargestSheetSide = 4096;

/// The weight at the end of the colour map. In a mosaic a few outliers would leave the rest dark,
/// so there it stops at three times the root mean square.
float colour_limit(const Floats& weights, bool is_colour) {
    double peak = 0;
    double squares = 0;
    for (const double weight : weights) {
        if (!std::isfinite(weight)) continue;
        peak = std::max(peak, std::abs(weight));
        squares += weight * weight;
    }
    const double typical = 3 * std::sqrt(squares / static_cast<double>(weights.size()));
    if (peak == 0) return 1;
    return static_cast<float>(is_colour ? peak : std::min(peak, typical));
}

}  // namespace

std::optional<FilterPictures> FilterPictures::of(const Model& model, TensorId tensor) {
    const std::optional<Filters> filters = Filters::of(*model.graph, tensor);
    if (!filters) return std::nullopt;
    FilterPictures pictures(*filters);
    pictures.is_bgr_ = model.card.preprocessing.order == ChannelOrder::Bgr;
    if (!filters->is_colour()) {
        pictures.columns_ = square_layout(filters->shape().channels).width;
        pictures.rows_ = kernels::divide_up(filters->shape().channels, pictures.columns_);
    }
    return pictures;
}

ColourScale FilterPictures::scale(int channel, Theme theme) const {
    return ColourScale::spanning(diverging_map(theme), colour_limit(weights_of(channel), false));
}

Image FilterPictures::picture(int channel, Theme theme) const {
    const Floats weights = weights_of(channel);
    const float peak = colour_limit(weights, is_colour());
    const ColourScale scale{diverging_map(theme), -peak, peak};
    Image image = Image::black(width(), height(), 3);
    std::ranges::fill(image.samples, theme == Theme::Dark ? 48 : 205);

    for (int i = 0; i < std::ssize(weights); ++i) {
        const int slice = i / shape().plane();
        const int y = i / shape().width % shape().height;
        const int x = i % shape().width;
        if (is_colour()) {
            const float level = std::isfinite(weights[i]) ? weights[i] / peak : 0;
            image.at(x, y)[is_bgr_ ? 2 - slice : slice] =
                static_cast<std::uint8_t>(std::lround(127.5F * (1 + level)));
        } else {
            std::ranges::copy(scale.colour(weights[i]),
                              image.at(slice % columns_ * (shape().width + gap()) + x,
                                       slice / columns_ * (shape().height + gap()) + y));
        }
    }
    return image;
}

int FilterPictures::sheet_columns() const {
    return square_layout(count()).width;
}

bool FilterPictures::has_sheet() const {
    return !is_dense() && sheet_columns() * std::max(width(), height()) <= kLargestSheetSide;
}

Image FilterPictures::sheet(Theme theme) const {
    const int columns = sheet_columns();
    Image sheet = Image::black(columns * width(), columns * height(), 3);
    for (int channel = 0; channel < count(); ++channel) {
        const Image one = picture(channel, theme);
        for (int y = 0; y < one.height; ++y) {
            std::copy_n(
                one.at(0, y), one.width * 3,
                sheet.at(channel % columns * one.width, channel / columns * one.height + y));
        }
    }
    return sheet;
}

}  // namespace convscope
