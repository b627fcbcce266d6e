// The operators whose results have a size that depends on the values. They only ever see constants:
// at load, or in the graph's tail.
#include <algorithm>

#include <fmt/core.h>

#include "engine/image/boxes.hpp"
#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

Shape places_of_truth(const Floats& values) {
    Shape places;
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
        if (values[i] != 0) places.push_back(i);
    }
    return places;
}

Value read_non_zero(const NodeReader& node) {
    const Tensor& input = *node.sizing(0).tensor;
    const Shape places = places_of_truth(input.values);
    const Shape strides = strides_of(input.shape);
    Shape coordinates;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        for (const std::int64_t place : places)
            coordinates.push_back(place / strides[axis] % input.shape[axis]);
    }
    return Value::of_integers({std::ssize(strides), std::ssize(places)}, std::move(coordinates));
}

Value read_compress(const NodeReader& node) {
    const Shape places = places_of_truth(node.sizing(1).tensor->values);
    const int axis = node.has("axis") ? node.axis(0) : 0;
    const Value input = node.has("axis")
                            ? node.input(0)
                            : reshape(node.builder(), node.input(0), {node.input(0).count()});
    if (!places.empty() && places.back() >= input.shape[axis])
        throw InputError("the condition is longer than the axis");
    return resample(
        node.builder(), input,
        {AxisChange::picking(axis, std::ssize(places), [&](std::int64_t i) { return places[i]; })});
}

Box box_at(const float* four, bool is_centred) {
    if (is_centred) return Box::about(four[0], four[1], four[2], four[3]);
    return {std::min(four[1], four[3]), std::min(four[0], four[2]), std::max(four[1], four[3]),
            std::max(four[0], four[2])};
}

Value read_non_max_suppression(const NodeReader& node) {
    const Tensor& boxes = *node.sizing(0).tensor;
    const Tensor& scores = *node.sizing(1).tensor;
    if (scores.shape.size() != 3 || boxes.shape != Shape{scores.shape[0], scores.shape[2], 4}) {
        throw InputError(fmt::format("boxes of {} do not fit scores of {}",
                                     format_shape(boxes.shape), format_shape(scores.shape)));
    }
    const auto setting = [&](int index, float usual) {
        return node.has_input(index) && !node.sizing(index).tensor->values.empty()
                   ? node.number(index, usual)
                   : usual;
    };
    const std::int64_t count = scores.shape[2];
    const std::int64_t most = std::clamp<std::int64_t>(saturated(setting(2, 0)), 0, count);
    const float most_overlap = setting(3, 0);
    const float least_score = setting(4, -INFINITY);
    const bool is_centred = node.flag("center_point_box");
    Shape selected;
    for (std::int64_t row = 0; row < scores.shape[0] * scores.shape[1]; ++row) {
        const std::int64_t item = row / scores.shape[1];
        const auto score = [&](std::int64_t i) { return scores.values[row * count + i]; };
        Shape order = counting(0, count);
        std::erase_if(order, [&](std::int64_t i) { return !(score(i) > least_score); });
        std::ranges::stable_sort(order, std::greater{}, score);
        std::vector<Box> ranked;
        for (const std::int64_t i : order)
            ranked.push_back(box_at(&boxes.values[(item * count + i) * 4], is_centred));
        const auto hides = [&](int a, int b) {
            return overlap_of(ranked[a], ranked[b]) > most_overlap;
        };
        for (const int kept : suppress(static_cast<int>(ranked.size()), most, hides))
            selected.insert(selected.end(), {item, row % scores.shape[1], order[kept]});
    }
    return Value::of_integers({std::ssize(selected) / 3, 3}, selected);
}

}  // namespace

Readers selection_readers() {
    return {{"Compress", single(read_compress)},
            {"NonMaxSuppression", single(read_non_max_suppression)},
            {"NonZero", single(read_non_zero)}};
}

}  // namespace convscope::onnx_import
