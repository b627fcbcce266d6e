#include "engine/graph/tensor_desc.hpp"

#include <algorithm>
#include <cmath>

namespace convscope {
namespace {

// A picture more oblong than this is a thin line on the screen.
constexpr int kMostOblong = 16;

/// Lays out each of `rows` signals of `length` values as a picture that is as square as possible.
MapLayout folded(int rows, int length) {
    auto height = static_cast<int>(std::sqrt(length));
    while (length % height != 0) --height;
    if (length / height > kMostOblong * height) return {.channels = rows * length};
    return {rows, height, length / height};
}

/// The NCHW shape of all the items of an NHWC tensor that `values` holds.
Shape stacked_maps(const TensorDesc& tensor, const Tensor& values) {
    Shape maps = tensor.stored_shape();
    if (maps.size() == 3) maps.insert(maps.begin(), 1);
    if (tensor.count() > 0) maps[0] *= std::ssize(values.values) / tensor.count();
    return maps;
}

}  // namespace

Shape TensorDesc::stored_shape() const {
    if (!is_channels_last) return shape;
    if (unflattened) return unflattened->as_picture();
    Shape stored = shape;
    std::rotate(stored.end() - 3, stored.end() - 1, stored.end());
    return stored;
}

TensorDesc TensorDesc::of(Shape shape, bool is_channels_last) {
    using enum AxisRole;
    const std::size_t rank = shape.size();
    std::vector<AxisRole> axes(rank, Channel);
    if (rank == 2 || rank >= 4) axes[0] = Batch;
    if (rank >= 3 && std::ranges::count(shape, 0) == 0) {
        const std::size_t across = rank - (is_channels_last ? 2 : 1);
        const bool is_row = rank == 3 && (shape[across - 1] == 1 || shape[across] == 1);
        if (rank == 3 && !is_channels_last && shape[2] > kMostOblong * shape[1]) {
            if (!is_row) axes[2] = Length;
        } else if (!is_row) {
            axes[across - 1] = Height;
            axes[across] = Width;
        }
    }
    return {
        .shape = std::move(shape), .axes = std::move(axes), .is_channels_last = is_channels_last};
}

std::optional<int> TensorDesc::size_of(AxisRole role) const {
    const auto found = std::ranges::find(axes, role);
    return found == axes.end() ? std::nullopt : std::optional<int>(shape[found - axes.begin()]);
}

bool TensorDesc::is_one_feature_stack() const {
    return axes.size() == 4 && size_of(AxisRole::Batch) == 1 && !layout().is_vector();
}

bool TensorDesc::is_folded() const {
    return !unflattened && !tokens && size_of(AxisRole::Length).has_value();
}

bool TensorDesc::is_picture() const {
    const MapLayout maps = layout();
    if (count() == 0 || tokens || (maps.channels != 1 && maps.channels != 3)) return false;
    if (unflattened) return true;
    if (!size_of(AxisRole::Height) || axes.size() > 4) return false;
    return size_of(AxisRole::Batch).value_or(1) == 1;
}

MapLayout TensorDesc::layout() const {
    if (unflattened) return *unflattened;
    if (tokens) return {static_cast<int>(shape.back()), tokens->height, tokens->width};
    const auto values = static_cast<int>(count());
    if (const std::optional<int> time = size_of(AxisRole::Time))
        return {values / *time, 1, *time, 1, true};
    if (const std::optional<int> length = size_of(AxisRole::Length))
        return folded(values / *length, *length);
    const int height = size_of(AxisRole::Height).value_or(1);
    const int width = size_of(AxisRole::Width).value_or(1);
    const int depth = size_of(AxisRole::Depth).value_or(1);
    return {values / (depth * height * width), height, width, depth};
}

ValueOrder TensorDesc::order() const {
    const MapLayout maps = layout();
    if (!tokens) return {maps.channels, maps.plane()};
    return {maps.channels, static_cast<int>(count() / maps.channels), tokens->first, true};
}

Floats TensorDesc::as_maps(Floats stored) const {
    if (!tokens) return stored;
    const std::int64_t channels = shape.back();
    const std::int64_t items = std::ssize(stored) / count();
    Tensor patches{{items, tokens->count(), channels}, {}};
    for (std::int64_t item = 0; item < items; ++item) {
        const auto first = stored.begin() + (item * count() + tokens->first * channels);
        patches.values.insert(patches.values.end(), first, first + tokens->count() * channels);
    }
    return transposed(patches, {0, 2, 1}).values;
}

Tensor TensorDesc::in_model_order(Tensor stored) const {
    const std::int64_t items = std::ssize(stored.values) / std::max<std::int64_t>(count(), 1);
    if (is_channels_last) {
        stored.shape = stacked_maps(*this, stored);
        stored = transposed(stored, {0, 2, 3, 1});
    }
    stored.shape = shape;
    if (items > 1 && shape.empty()) stored.shape = {1};
    if (items > 1) stored.shape[0] *= items;
    return stored;
}

Tensor TensorDesc::in_stored_order(Tensor values) const {
    if (!is_channels_last) return values;
    const Shape maps = stacked_maps(*this, values);
    values.shape = {maps[0], maps[2], maps[3], maps[1]};
    return transposed(values, {0, 3, 1, 2});
}

}  // namespace convscope
