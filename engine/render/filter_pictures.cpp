#include "engine/render/filter_pictures.hpp"

#include <algorithm>
#include <cmath>

#include "engine/graph/structure.hpp"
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

/// A dense layer's inputs as they were laid out before they were flattened.
MapLayout unflattened(const Graph& graph, TensorId input, int count) {
    const TensorDesc& source = graph.tensors[graph.before_reshapes(input)];
    return source.count() == count ? source.layout() : MapLayout{.channels = count};
}

}  // namespace

std::optional<FilterPictures> FilterPictures::of(const Model& model, TensorId tensor) {
    const Graph& graph = *model.graph;
    FilterPictures filters;
    filters.layer_ = stages_of(graph, tensor).front();
    const Node* node = graph.producer(filters.layer_);
    filters.parameters_ =
        node != nullptr && has_filters(node->op) ? parameters_of(node->op) : nullptr;
    if (filters.parameters_ == nullptr ||
        filters.count() != graph.tensors[tensor].layout().channels) {
        return std::nullopt;
    }
    const Shape& shape = filters.parameters_->weights->shape;
    filters.is_dense_ = std::holds_alternative<op::Dense>(node->op);
    if (filters.is_dense_ && !graph.tensors[filters.layer_].layout().is_vector())
        return std::nullopt;
    if (const auto* transposed = std::get_if<op::TransposedConv>(&node->op))
        filters.mirrored_groups_ = transposed->groups;
    const std::int64_t inputs =
        filters.mirrored_groups_ > 0 ? shape[0] / filters.mirrored_groups_ : shape[1];
    filters.slices_ = filters.is_dense_
                          ? unflattened(graph, node->inputs[0], static_cast<int>(shape[0]))
                          : MapLayout{static_cast<int>(inputs), static_cast<int>(shape[2]),
                                      static_cast<int>(shape[3])};
    // Padding or normalisation may come between the input and the first filters.
    filters.is_colour_ = !filters.is_dense_ && filters.slices_.channels == 3 &&
                         stages_of(graph, node->inputs[0]).front() == Graph::kInput;
    filters.is_bgr_ = model.card.preprocessing.order == ChannelOrder::Bgr;
    if (!filters.is_colour_) {
        filters.columns_ = square_layout(filters.slices_.channels).width;
        filters.rows_ = kernels::divide_up(filters.slices_.channels, filters.columns_);
    }
    return filters;
}

Floats FilterPictures::weights_of(int channel) const {
    const Floats& all = parameters_->weights->values;
    Floats weights(all.size() / count());
    // Dense and transposed layers store their weights by input first.
    const std::size_t outputs = count() / std::max(mirrored_groups_, 1);
    const std::size_t taps = is_dense_ ? 1 : slices_.plane();
    for (std::size_t i = 0; i < weights.size(); ++i) {
        const std::size_t input = (channel / outputs * weights.size() + i) / taps;
        weights[i] = all[is_dense_ || mirrored_groups_ > 0
                             ? (input * outputs + channel % outputs) * taps + i % taps
                             : channel * weights.size() + i];
    }
    return weights;
}

Image FilterPictures::picture(int channel, Theme theme) const {
    const Floats weights = weights_of(channel);
    const float peak = colour_limit(weights, is_colour_);
    const ColourScale scale{diverging_map(theme), -peak, peak};
    Image image = Image::black(width(), height(), 3);
    std::ranges::fill(image.samples, theme == Theme::Dark ? 48 : 205);

    for (int i = 0; i < std::ssize(weights); ++i) {
        const int slice = i / slices_.plane();
        const int y = i / slices_.width % slices_.height;
        const int x = i % slices_.width;
        if (is_colour_) {
            const float level = std::isfinite(weights[i]) ? weights[i] / peak : 0;
            image.at(x, y)[is_bgr_ ? 2 - slice : slice] =
                static_cast<std::uint8_t>(std::lround(127.5F * (1 + level)));
        } else {
            std::ranges::copy(scale.colour(weights[i]),
                              image.at(slice % columns_ * (slices_.width + gap()) + x,
                                       slice / columns_ * (slices_.height + gap()) + y));
        }
    }
    return image;
}

int FilterPictures::sheet_columns() const {
    return square_layout(count()).width;
}

bool FilterPictures::has_sheet() const {
    return !is_dense_ && sheet_columns() * std::max(width(), height()) <= kLargestSheetSide;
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
