#include <algorithm>

#include <fmt/format.h>

#include "engine/onnx/builder/compose.hpp"
#include "engine/onnx/builder/shapes.hpp"
#include "engine/onnx/builder/unsupported.hpp"

namespace convscope::onnx_import {
namespace {

/// Transposes the stored values, viewed with shape `stored`. No kernel runs if nothing moves.
Value move_values(Builder& builder, const Value& value, const Shape& stored, const Shape& order,
                  const Value& form, std::optional<ReceptiveFieldMap> field_map = std::nullopt) {
    const Shape old_strides = strides_of(stored);
    Shape sizes;
    Shape strides;
    for (const std::int64_t axis : order) {
        sizes.push_back(stored[axis]);
        strides.push_back(old_strides[axis]);
    }
    const kernels::StridedIndex strided = merged_indexers(sizes, {&strides, 1})[0];
    if (strided.rank <= 1) return builder.add(op::Reshape{}, {value}, form, field_map);
    return builder.add(op::Permute{strided}, {value}, form, field_map);
}

bool is_unchanged(const kernels::AxisMap& map, std::int64_t length) {
    if (map.outputs() != length || std::ssize(map.taps) != length) return false;
    for (int i = 0; i < length; ++i) {
        if (map.starts[i] != i || map.taps[i].source != i || map.taps[i].weight != 1) return false;
    }
    return true;
}

/// Whether an HxWxC picture gains a batch axis, or a grey 1xHxW one an axis for its channel.
bool becomes_nhwc(const Value& value, const Shape& shape) {
    if (value.is_constant() || value.rank() != 3 || shape.size() != 4) return false;
    if (value.is_channels_last) return shape == with_rank(value.shape, 4);
    return value.info().is_picture() && shape == Shape{1, value.shape[1], value.shape[2], 1};
}

/// For a tensor of shape `indexed`, and picks of shape `picked`.
kernels::Picks picks_of(const Shape& indexed, const Shape& picked, const Shape& indices, int axis) {
    if (broadcast_shape(picked, indices) != picked) {
        throw InputError(fmt::format("indices of {} do not fit {}", format_shape(indices),
                                     format_shape(picked)));
    }
    if (indexed[axis] > kLargestExactFloat) throw Unsupported("along so long an axis");
    const kernels::Rows rows = rows_along(indexed, axis, axis + 1);
    const Shape strides = broadcast_strides(indices, picked);
    return {rows, static_cast<int>(picked[axis]), merged_indexers(picked, {&strides, 1})[0],
            rows.outer};
}

void check_constant_indices(const Value& indices, std::int64_t length) {
    if (length == 0 && indices.count() > 0) throw InputError("there is nothing to choose from");
    if (!indices.is_constant()) return;
    for (const float index : indices.constant.tensor->values) {
        if (index < -length || index >= length)
            throw InputError(fmt::format("there is no entry {} among {}", index, length));
    }
}

}  // namespace

Value in_plain_order(Builder& builder, const Value& value) {
    return value.is_channels_last ? reshape(builder, value, value.shape) : value;
}

Value as_channels_last(Builder& builder, const Value& value, int rank) {
    const Shape shape = with_rank(value.shape, rank);
    if (value.is_channels_last)
        return value.rank() == rank ? value : reshape(builder, value, shape);
    Value form{shape, value.type, true};
    // A constant is only ever an operand, so it takes the stored shape.
    if (value.is_constant()) form = {form.stored_shape(), value.type};
    return move_values(builder, value, shape, rank == 3 ? Shape{2, 0, 1} : Shape{0, 3, 1, 2}, form);
}

Value reshape(Builder& builder, const Value& value, const Shape& shape) {
    if (element_count(shape) != value.count()) {
        throw InputError(fmt::format("{} cannot be reshaped to {}", format_shape(value.shape),
                                     format_shape(shape)));
    }
    if (becomes_nhwc(value, shape))
        return builder.add(op::Reshape{}, {value}, {shape, value.type, true});
    // A vector that becomes 1x1x1xC is about to scale channels, and is no map of one row.
    const bool is_one_pixel = !value.is_constant() && shape.size() == 4 &&
                              shape[1] * shape[2] == 1 && shape[3] > 1 &&
                              value.info().layout().is_vector();
    Shape order;
    for (int axis = 0; axis < value.rank(); ++axis) order.push_back(value.stored_axis(axis));
    return move_values(builder, value, value.stored_shape(), order,
                       {shape, value.type, is_one_pixel});
}

Value transpose(Builder& builder, const Value& value, const Shape& order) {
    if (!std::ranges::is_permutation(order, counting(0, value.rank()))) {
        throw InputError(fmt::format("({}) is no order for the axes of {}", fmt::join(order, ", "),
                                     format_shape(value.shape)));
    }
    Value form{.type = value.type};
    Shape stored_order;
    for (const std::int64_t axis : order) {
        form.shape.push_back(value.shape[axis]);
        stored_order.push_back(value.stored_axis(static_cast<int>(axis)));
    }
    if (!value.is_constant() && stored_order == Shape{0, 2, 3, 1}) {
        form.is_channels_last = true;
        return builder.add(op::Reshape{}, {value}, form);
    }
    return move_values(builder, value, value.stored_shape(), stored_order, form);
}

Value with_channels_first(Builder& builder, const Value& value,
                          const std::function<Value(const Value&)>& operation) {
    if (value.rank() < 3)
        throw InputError("it needs maps, and the input is " + format_shape(value.shape));
    Shape there = counting(0, value.rank());
    Shape back = there;
    std::rotate(there.begin() + 1, there.end() - 1, there.end());
    std::rotate(back.begin() + 1, back.begin() + 2, back.end());
    return transpose(builder, operation(transpose(builder, value, there)), back);
}

Value rearrange(Builder& builder, const Value& value, const Shape& split, const Shape& order,
                const Shape& shape, std::optional<ReceptiveFieldMap> field_map) {
    if (element_count(split) != value.count()) {
        throw InputError(fmt::format("{} cannot be split into {}", format_shape(value.shape),
                                     format_shape(split)));
    }
    return move_values(builder, in_plain_order(builder, value), split, order, {shape, value.type},
                       field_map);
}

Value concat(Builder& builder, Values parts, int axis) {
    Value form{parts[0].shape, parts[0].type, std::ranges::any_of(parts, &Value::is_channels_last)};
    form.shape[axis] = 0;
    for (const Value& part : parts) {
        Shape others = part.shape;
        if (part.rank() == form.rank()) others[axis] = form.shape[axis];
        if (others != form.shape) {
            throw InputError(fmt::format("{} and {} cannot be joined along axis {}",
                                         format_shape(parts[0].shape), format_shape(part.shape),
                                         axis));
        }
        form.shape[axis] += part.shape[axis];
    }
    const int stored_axis = form.stored_axis(axis);
    const kernels::Rows rows = rows_along(form.stored_shape(), stored_axis, stored_axis + 1);
    op::Concat joined{.runs = rows.outer};
    for (Value& part : parts) {
        joined.parts.push_back({static_cast<int>(part.shape[axis] * rows.inner), rows.outer});
        if (form.is_channels_last) part = as_channels_last(builder, part, form.rank());
    }
    return builder.add(joined, parts, form);
}

AxisChange AxisChange::picking(int axis, std::int64_t outputs,
                               const std::function<std::int64_t(std::int64_t)>& source,
                               std::optional<AxisFieldMap> field_map) {
    AxisChange change{.axis = axis, .field_map = field_map};
    for (std::int64_t i = 0, end = table_size({outputs}); i < end; ++i) {
        if (const std::int64_t from = source(i); from >= 0) {
            change.map.taps.push_back({static_cast<int>(from)});
        }
        change.map.end_output();
    }
    return change;
}

Value resample(Builder& builder, const Value& value, std::vector<AxisChange> changes, float fill) {
    std::erase_if(changes,
                  [&](const AxisChange& c) { return is_unchanged(c.map, value.shape[c.axis]); });
    if (changes.empty()) return value;
    // Shrink axes before growing any, so that there is least data for the pass along an inner axis,
    // which does not vectorise.
    std::ranges::stable_sort(changes, {}, [&](const AxisChange& change) {
        const bool grows = change.map.outputs() > value.shape[change.axis];
        return std::pair(grows, value.stored_axis(change.axis) * (grows ? -1 : 1));
    });
    Value form = value;
    auto maps = std::make_shared<std::vector<kernels::AxisMap>>();
    std::optional<ReceptiveFieldMap> field_map = value.rank() >= 4 || value.is_channels_last
                                                     ? std::optional(ReceptiveFieldMap{})
                                                     : std::nullopt;
    for (AxisChange& change : changes) {
        const int axis = value.stored_axis(change.axis);
        change.map.input = rows_along(form.stored_shape(), axis, axis + 1);
        form.shape[change.axis] = change.map.outputs();
        element_count(form.shape);  // Refuses a shape that is past the limit.
        maps->push_back(std::move(change.map));
        if (axis < value.rank() - 2) continue;
        if (!change.field_map) field_map.reset();
        if (field_map)
            (axis == value.rank() - 1 ? field_map->x : field_map->y) = change.field_map.value();
    }
    return builder.add(op::Resample{1, maps, fill}, {value}, form, field_map);
}

Value slice(Builder& builder, const Value& value, int axis, std::int64_t first, std::int64_t count,
            std::int64_t step) {
    return resample(
        builder, value,
        {AxisChange::picking(axis, count, [=](std::int64_t i) { return first + i * step; })});
}

Value first_items(Builder& builder, const Value& value, std::int64_t count) {
    return slice(builder, value, 0, 0, count);
}

Value gather(Builder& builder, const Value& value, const Value& indices, int axis) {
    Shape shape = value.shape;
    shape[axis] = indices.shape.at(axis);
    check_constant_indices(indices, value.shape[axis]);
    const op::Gather problem{picks_of(value.shape, shape, indices.shape, axis)};
    return builder.add(problem, {in_plain_order(builder, value), in_plain_order(builder, indices)},
                       {shape, value.type});
}

Value scatter(Builder& builder, const Value& updates, const Value& indices, int axis,
              std::int64_t length, kernels::ScatterProblem::Combine combine) {
    Shape shape = updates.shape;
    shape[axis] = length;
    check_constant_indices(indices, length);
    const op::Scatter problem{picks_of(shape, updates.shape, indices.shape, axis), combine};
    return builder.add(problem,
                       {in_plain_order(builder, updates), in_plain_order(builder, indices)},
                       {shape, DataType::Float});
}

Value expand(Builder& builder, const Value& value, const Shape& shape) {
    const Shape wanted = broadcast_shape(value.shape, shape);
    const Value ranked = value.shape.size() == wanted.size()
                             ? value
                             : reshape(builder, value, with_rank(value.shape, wanted.size()));
    std::vector<AxisChange> changes;
    for (int axis = 0; axis < ranked.rank(); ++axis) {
        if (ranked.shape[axis] == wanted[axis]) continue;
        changes.push_back(AxisChange::picking(axis, wanted[axis], [](std::int64_t) { return 0; }));
    }
    return resample(builder, ranked, std::move(changes));
}

}  // namespace convscope::onnx_import
