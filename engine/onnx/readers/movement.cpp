// The operators that move values and compute nothing.
#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

using Index = std::int64_t;

Value read_identity(const NodeReader& node) {
    return node.input(0);
}

Values read_dropout(const NodeReader& node) {
    const Value& input = node.input(0);
    if (node.number(2, 0) != 0) throw Unsupported("in training mode");
    if (!node.wants_output(1)) return {input};
    return {input,
            Value::of_integers(input.shape, Shape(table_size(input.shape), 1), DataType::Bool)};
}

Value read_flatten(const NodeReader& node) {
    const Value& input = node.input(0);
    const kernels::Rows rows =
        rows_along(input.shape, 0, resolve_axis(node.integer("axis", 1), input.rank(), true));
    return reshape(node.builder(), input, {rows.length, rows.inner});
}

Value read_reshape(const NodeReader& node) {
    const Value& input = node.input(0);
    Shape shape = node.constant_integers(1);
    if (!node.flag("allowzero")) {
        for (std::size_t axis = 0; axis < std::min(shape.size(), input.shape.size()); ++axis) {
            if (shape[axis] == 0) shape[axis] = input.shape[axis];
        }
    }
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
        *open = 1;
        *open = input.count() / std::max<Index>(element_count(shape), 1);
    }
    return reshape(node.builder(), input, shape);
}

Value read_squeeze(const NodeReader& node) {
    const Value& input = node.input(0);
    const std::vector<int> axes =
        resolve_axes(node.list("axes", 1).value_or(Shape{}), input.rank());
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
        const bool goes =
            axes.empty() ? input.shape[axis] == 1 : std::ranges::count(axes, axis) > 0;
        if (!goes) shape.push_back(input.shape[axis]);
    }
    return reshape(node.builder(), input, shape);
}

Value read_unsqueeze(const NodeReader& node) {
    Shape shape = node.input(0).shape;
    const Shape given = node.list("axes", 1).value_or(Shape{});
    std::vector<int> axes = resolve_axes(given, shape.size() + given.size());
    std::ranges::sort(axes);
    for (const int axis : axes) shape.insert(shape.begin() + axis, 1);
    return reshape(node.builder(), node.input(0), shape);
}

Value read_transpose(const NodeReader& node) {
    Shape reversed = counting(0, node.input(0).rank());
    std::ranges::reverse(reversed);
    return transpose(node.builder(), node.input(0), node.integers("perm", reversed));
}

Value read_concat(const NodeReader& node) {
    return concat(node.builder(), node.inputs(), node.axis(1));
}

AxisChange stepping(int axis, Index first, Index count, Index step) {
    const AxisFieldMap field_map{static_cast<double>(first), static_cast<double>(step)};
    return AxisChange::picking(
        axis, count, [=](Index i) { return first + i * step; },
        step > 0 ? std::optional(field_map) : std::nullopt);
}

Value read_slice(const NodeReader& node) {
    const Value& input = node.input(0);
    const Shape starts = node.list("starts", 1).value_or(Shape{});
    const Shape ends = node.list("ends", 2).value_or(Shape{});
    const std::vector<int> axes =
        resolve_axes(node.list("axes", 3).value_or(counting(0, std::ssize(starts))), input.rank());
    const Shape steps = node.list("steps", 4).value_or(Shape(starts.size(), 1));
    if (starts.size() != axes.size() || ends.size() != axes.size() || steps.size() != axes.size() ||
        std::ranges::count(steps, 0) > 0) {
        throw InputError("it needs a start, an end and a step other than 0 for each axis");
    }
    std::vector<AxisChange> changes;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const Index size = input.shape[axes[i]];
        const Index step = std::clamp(steps[i], -kLargestTensor, kLargestTensor);
        const Index backwards = step < 0 ? 1 : 0;
        const auto within = [=](Index place, Index lowest) {
            return std::min(std::max(place < 0 ? place + size : place, lowest), size - backwards);
        };
        const Index first = within(starts[i], 0);
        const Index span = (within(ends[i], -backwards) - first) * (step < 0 ? -1 : 1);
        changes.push_back(stepping(
            axes[i], first, kernels::divide_up(std::max<Index>(span, 0), std::abs(step)), step));
    }
    return resample(node.builder(), input, std::move(changes));
}

Values read_split(const NodeReader& node) {
    const Value& input = node.input(0);
    const int axis = node.axis(0);
    const Index size = input.shape[axis];
    Shape equal(node.output_count(), kernels::divide_up<Index>(size, node.output_count()));
    equal.back() = size - equal[0] * (node.output_count() - 1);
    const Shape lengths = node.list("split", 1).value_or(equal);
    if (lengths.size() != equal.size() ||
        std::ranges::any_of(lengths, [=](Index length) { return length < 0 || length > size; }) ||
        std::reduce(lengths.begin(), lengths.end()) != size) {
        throw InputError(
            fmt::format("{} cannot be split into ({})", size, fmt::join(lengths, ", ")));
    }
    Values parts;
    Index first = 0;
    for (const Index length : lengths) {
        parts.push_back(resample(node.builder(), input, {stepping(axis, first, length, 1)}));
        first += length;
    }
    return parts;
}

Index padded_source(const std::string& mode, Index place, Index size) {
    if (place >= 0 && place < size) return place;
    if (mode == "constant") return -1;
    if (size == 0) throw InputError("there is nothing to pad with");
    if (mode == "edge") return std::clamp<Index>(place, 0, size - 1);
    if (mode == "wrap") return (place % size + size) % size;
    if (mode != "reflect") throw Unsupported("in mode " + mode);
    const Index period = std::max<Index>(2 * (size - 1), 1);
    const Index phase = std::abs(place) % period;
    return phase < size ? phase : period - phase;
}

Value read_pad(const NodeReader& node) {
    const Value& input = node.input(0);
    const Shape pads = node.list("pads", 1).value_or(Shape{});
    const std::vector<int> axes =
        resolve_axes(node.list("axes", 3).value_or(counting(0, input.rank())), input.rank());
    if (pads.size() != 2 * axes.size() || std::ranges::any_of(pads, [](Index n) {
            return n < -kLargestTensor || n > kLargestTensor;
        })) {
        throw InputError(fmt::format("pads of ({}) do not fit an input of {}",
                                     fmt::join(pads, ", "), format_shape(input.shape)));
    }
    Shape shape = input.shape;
    for (std::size_t i = 0; i < axes.size(); ++i) shape[axes[i]] += pads[i] + pads[axes.size() + i];
    element_count(shape);  // Refuses a shape that is past the limit.
    const std::string mode = node.text("mode", "constant");
    std::vector<AxisChange> changes;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        // Negative pads crop first, and the padding is then made from what is left.
        const Index cut = std::max<Index>(-pads[i], 0);
        const Index left = std::max<Index>(
            input.shape[axes[i]] - cut + std::min<Index>(pads[axes.size() + i], 0), 0);
        const auto source = [&](Index j) {
            const Index kept = padded_source(mode, j - std::max<Index>(pads[i], 0), left);
            return kept < 0 ? kept : kept + cut;
        };
        const AxisFieldMap field_map{static_cast<double>(-pads[i]), 1,
                                     mode == "wrap" ? AxisFieldMap::kEverywhere : 0};
        changes.push_back(AxisChange::picking(axes[i], shape[axes[i]], source, field_map));
    }
    return resample(node.builder(), input, std::move(changes),
                    node.number(2, node.real("value", 0)));
}

/// `border` is left, top, right and bottom. `scale` is the height and width to keep.
Value read_crop(const NodeReader& node) {
    const Value& input = node.input(0);
    const Shape border = node.integers("border", {});
    const Shape scale = node.integers("scale", {});
    const auto misfit = [&] {
        return InputError(fmt::format("a border of ({}) does not fit an input of {}",
                                      fmt::join(border, ", "), format_shape(input.shape)));
    };
    if (input.rank() != 4 || border.size() != 4 || (!scale.empty() && scale.size() != 2) ||
        std::ranges::any_of(border, [](Index n) { return n < 0 || n > kLargestTensor; })) {
        throw misfit();
    }
    std::vector<AxisChange> changes;
    for (const int axis : {2, 3}) {
        const Index first = border[3 - axis];
        const Index room = input.shape[axis] - first;
        const Index count = scale.empty() ? room - border[5 - axis] : scale[axis - 2];
        if (count < 0 || count > room) throw misfit();
        changes.push_back(stepping(axis, first, count, 1));
    }
    return resample(node.builder(), input, std::move(changes));
}

Value read_tile(const NodeReader& node) {
    const Value& input = node.input(0);
    const Shape repeats = node.constant_integers(1);
    if (repeats.size() != input.shape.size()) throw InputError("it needs a count for each axis");
    element_count({element_count(repeats), input.count()});  // Refuses what is past the limit.
    std::vector<AxisChange> changes;
    for (int axis = 0; axis < input.rank(); ++axis) {
        const Index size = input.shape[axis];
        changes.push_back(
            AxisChange::picking(axis, size * repeats[axis], [=](Index i) { return i % size; }));
    }
    return resample(node.builder(), input, std::move(changes));
}

Value read_expand(const NodeReader& node) {
    return expand(node.builder(), node.input(0), node.constant_integers(1));
}

Index block_size(const NodeReader& node) {
    const Index side = node.integer("blocksize", 0);
    if (node.input(0).rank() != 4 || side < 1 || side > 1 << 14) {
        throw InputError(
            fmt::format("blocks of {} do not fit {}", side, format_shape(node.input(0).shape)));
    }
    return side;
}

Value read_depth_to_space(const NodeReader& node) {
    const Index side = block_size(node);
    const Shape& in = node.input(0).shape;
    const Index channels = in[1] / (side * side);
    const bool is_depth_first = node.text("mode", "DCR") == "DCR";
    const double step = 1.0 / side;
    const AxisFieldMap field_map{step / 2 - 0.5, step, 0.5};
    return rearrange(node.builder(), node.input(0),
                     is_depth_first ? Shape{in[0], side, side, channels, in[2], in[3]}
                                    : Shape{in[0], channels, side, side, in[2], in[3]},
                     is_depth_first ? Shape{0, 3, 4, 1, 5, 2} : Shape{0, 1, 4, 2, 5, 3},
                     {in[0], channels, in[2] * side, in[3] * side},
                     ReceptiveFieldMap{field_map, field_map});
}

Value read_space_to_depth(const NodeReader& node) {
    const Index side = block_size(node);
    const Shape& in = node.input(0).shape;
    const AxisFieldMap field_map =
        AxisFieldMap::of({.kernel = static_cast<int>(side), .stride = static_cast<int>(side)});
    return rearrange(node.builder(), node.input(0),
                     {in[0], in[1], in[2] / side, side, in[3] / side, side}, {0, 3, 5, 1, 2, 4},
                     {in[0], in[1] * side * side, in[2] / side, in[3] / side},
                     ReceptiveFieldMap{field_map, field_map});
}

}  // namespace

Readers movement_readers() {
    return {
        {"Concat", single(read_concat)},
        {"Crop", single(read_crop)},
        {"DepthToSpace", single(read_depth_to_space)},
        {"Dropout", {read_dropout}},
        {"DynamicSlice", single(read_slice)},
        {"Expand", single(read_expand)},
        {"Flatten", single(read_flatten)},
        {"Identity", single(read_identity)},
        {"Pad", single(read_pad)},
        {"Reshape", single(read_reshape)},
        {"Slice", single(read_slice)},
        {"SpaceToDepth", single(read_space_to_depth)},
        {"Split", {read_split}},
        {"Squeeze", single(read_squeeze)},
        {"Tile", single(read_tile)},
        {"Transpose", single(read_transpose)},
        {"Unsqueeze", single(read_unsqueeze)},
        {"ai.onnx.ml.ZipMap", single(read_identity)},
    };
}

}  // namespace convscope::onnx_import
