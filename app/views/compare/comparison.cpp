#include "app/views/compare/comparison.hpp"

#include <algorithm>

#include "app/core/tensor_colours.hpp"
#include "engine/image/transform.hpp"

namespace convscope::app {
namespace {

constexpr int kLargestSheetSide = 4096;

}  // namespace

Comparison compare_layer(const Scene& scene, TensorId layer, int channel,
                         const ViewSettings& settings, float depth) {
    const OtherPass& other = scene.other.value();
    const MapLayout layout = scene.layout(layer).one_slice();
    const int slice = scene.layout(layer).slice_at(depth);
    const Floats here = scene.snapshot->read_slice(layer, slice);
    const Floats there = other.snapshot->read_slice(layer, slice);
    Floats change(here.size());
    std::ranges::transform(here, there, change.begin(), std::minus{});

    const int side = square_layout(layout.channels).width;
    const int width = layout.is_vector() ? side : layout.width;
    const auto part = [&](const Floats& values, int index) {
        return layout.is_vector()
                   ? std::span(values)
                   : std::span(values).subspan(index * layout.plane(), layout.plane());
    };
    const ColourScale shared =
        ColourScale::spanning(TensorColours(scene, layer, settings).whole_layer().map,
                              std::max(largest_finite_magnitude(part(here, channel)),
                                       largest_finite_magnitude(part(there, channel))));
    const ColourMap diverging = diverging_map(settings.theme);
    const float largest_change = largest_finite_magnitude(part(change, channel));
    Image difference =
        coloured(part(change, channel), width, ColourScale::spanning(diverging, largest_change));
    if (largest_change == 0) difference = empty_picture(difference.width, difference.height);

    Comparison comparison{
        .sheet_columns = side,
        .scale = ColourScale::spanning(diverging, largest_finite_magnitude(change))};
    const auto add = [&](const std::string& name, const std::shared_ptr<const Image>& picture,
                         const Floats& values) {
        if (picture) comparison.pictures.push_back({name, with_channels(*picture, 3)});
        comparison.pictures.push_back(
            {picture ? scene.label(layer) : name, coloured(part(values, channel), width, shared)});
    };
    add(other.title, other.picture, there);
    add(scene.edits.changes_the_pass() ? "Changed" : scene.input_name(), scene.picture, here);
    comparison.pictures.push_back(
        {largest_change == 0 ? "No difference" : "Difference", difference});

    if (layout.is_vector() || side * std::max(layout.width, layout.height) > kLargestSheetSide)
        return comparison;
    std::vector<Image> tiles;
    tiles.reserve(layout.channels);
    for (int i = 0; i < layout.channels; ++i)
        tiles.push_back(coloured(part(change, i), width, comparison.scale));
    comparison.sheet = tiled(tiles, side, side, 0);
    return comparison;
}

}  // namespace convscope::app
