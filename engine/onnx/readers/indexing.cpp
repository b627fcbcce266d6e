// Gathering, scattering and TopK.
#include <algorithm>

#include <fmt/core.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

using Combine = kernels::ScatterProblem::Combine;

InputError bad_indices(const Value& indices, const Value& data) {
    return InputError{fmt::format("indices of {} do not fit {}", format_shape(indices.shape),
                                  format_shape(data.shape))};
}

/// Takes the entries of one axis that `indices` lists, in whatever shape.
Value take(Builder& builder, const Value& data, const Value& indices, int axis) {
    if (!indices.is_constant()) {
        Shape along(data.rank(), 1);
        along[axis] = indices.count();
        return gather(builder, data, reshape(builder, indices, along), axis);
    }
    const std::int64_t size = data.shape[axis];
    const Shape places = indices.constant.as_integers();
    const auto source = [&](std::int64_t i) {
        if (places[i] < -size || places[i] >= size)
            throw InputError(fmt::format("there is no entry {} among {}", places[i], size));
        return (places[i] + size) % size;
    };
    return resample(builder, data, {AxisChange::picking(axis, std::ssize(places), source)});
}

Value read_gather(const NodeReader& node) {
    const int axis = node.axis(0);
    Value picked = take(node.builder(), node.input(0), node.input(1), axis);
    if (node.input(1).rank() == 1) return picked;
    Shape shape = node.input(0).shape;
    const Shape& places = node.input(1).shape;
    shape.insert(shape.erase(shape.begin() + axis), places.begin(), places.end());
    return reshape(node.builder(), picked, shape);
}

/// The indices may be shorter than the data along the other axes. This gives each of those axes of
/// `value` its size in `shape`, by cutting or by adding `fill`.
Value fitted(Builder& builder, const Value& value, const Shape& shape, int axis, float fill = 0) {
    std::vector<AxisChange> changes;
    for (int other = 0; other < value.rank(); ++other) {
        const auto source = [&](std::int64_t i) { return i < value.shape[other] ? i : -1; };
        if (other != axis) changes.push_back(AxisChange::picking(other, shape[other], source));
    }
    return resample(builder, value, std::move(changes), fill);
}

int axis_of_elements(const NodeReader& node) {
    const Value& data = node.input(0);
    const Value& indices = node.input(1);
    const int axis = node.axis(0);
    if (indices.rank() != data.rank()) throw bad_indices(indices, data);
    for (int other = 0; other < data.rank(); ++other) {
        if (other != axis && indices.shape[other] > data.shape[other])
            throw bad_indices(indices, data);
    }
    return axis;
}

Value read_gather_elements(const NodeReader& node) {
    const int axis = axis_of_elements(node);
    return gather(node.builder(), fitted(node.builder(), node.input(0), node.input(1).shape, axis),
                  node.input(1), axis);
}

/// GatherND's and ScatterND's data as [batch][place][rest], and their indices as [batch][pick][1].
struct FlatIndexing {
    Value data;
    Value indices;
    Shape picked;  ///< The shape of the result, or of the updates.
};

FlatIndexing flattened(const NodeReader& node) {
    Builder& builder = node.builder();
    const Value& data = node.input(0);
    const Value& tuples = node.input(1);
    const std::int64_t batch = node.integer("batch_dims", 0);
    if (batch < 0 || batch >= tuples.rank() || tuples.shape.back() < 1 ||
        batch + tuples.shape.back() > data.rank() ||
        !std::equal(data.shape.begin(), data.shape.begin() + batch, tuples.shape.begin()))
        throw bad_indices(tuples, data);
    const std::int64_t end = batch + tuples.shape.back();
    const kernels::Rows rows = rows_along(data.shape, batch, end);
    if (rows.length > kLargestExactFloat) throw Unsupported("into so large a tensor");
    const Shape sizes(data.shape.begin() + batch, data.shape.begin() + end);
    const auto list = [](const Shape& numbers) {
        return Value::of_integers({std::ssize(numbers)}, numbers);
    };
    const Value counted = binary(builder, Arithmetic::Add, tuples,
                                 binary(builder, Arithmetic::KeepIf, list(sizes),
                                        binary(builder, Arithmetic::Less, tuples, list({0}))));
    // A coordinate that is out of range must not land in the next row.
    const Value is_valid = binary(builder, Arithmetic::Equal, counted,
                                  binary(builder, Arithmetic::Mod, counted, list(sizes)));
    const Value terms =
        where(builder, is_valid, binary(builder, Arithmetic::Mul, counted, list(strides_of(sizes))),
              list({rows.length}));
    const Value places = reduce(builder, terms, Reduction::Sum, {tuples.rank() - 1}, true);
    Shape picked(tuples.shape.begin(), tuples.shape.end() - 1);
    picked.insert(picked.end(), data.shape.begin() + end, data.shape.end());
    const std::int64_t picks = rows_along(tuples.shape, batch, tuples.rank() - 1).length;
    return {reshape(builder, data, {rows.outer, rows.length, rows.inner}),
            reshape(builder, places, {rows.outer, picks, 1}), picked};
}

Value read_gather_nd(const NodeReader& node) {
    const auto [data, indices, picked] = flattened(node);
    const Value values = data.shape[0] == 1 ? take(node.builder(), data, indices, 1)
                                            : gather(node.builder(), data, indices, 1);
    return reshape(node.builder(), values, picked);
}

/// `data` with the updates in their places.
Value updated(const NodeReader& node, const Value& data, const Value& indices, const Value& updates,
              int axis) {
    static const std::map<std::string, std::tuple<Combine, Arithmetic, float>> reductions{
        {"add", {Combine::Add, Arithmetic::Add, 0}},
        {"mul", {Combine::Mul, Arithmetic::Mul, 1}},
        {"max", {Combine::Max, Arithmetic::Max, -INFINITY}},
        {"min", {Combine::Min, Arithmetic::Min, INFINITY}}};
    Builder& builder = node.builder();
    const auto spread = [&](const Value& values, Combine combine, float fill) {
        return fitted(builder, scatter(builder, values, indices, axis, data.shape[axis], combine),
                      data.shape, axis, fill);
    };
    const std::string reduction = node.text("reduction", "none");
    if (reduction == "none") {
        const Value ones = Value::of(Constant::of({updates.shape, Floats(updates.count(), 1.0F)}));
        const Value is_written = spread(ones, Combine::Last, 0);
        return where(builder, is_written, spread(updates, Combine::Last, 0).typed(data.type), data);
    }
    const auto found = reductions.find(reduction);
    if (found == reductions.end()) throw Unsupported("with the reduction " + reduction);
    const auto [combine, arithmetic, identity] = found->second;
    return within_integer_type(
        builder, binary(builder, arithmetic, data, spread(updates, combine, identity)));
}

Value read_scatter_elements(const NodeReader& node) {
    const int axis = axis_of_elements(node);
    if (node.input(1).shape != node.input(2).shape) throw bad_indices(node.input(1), node.input(2));
    return updated(node, node.input(0), node.input(1), node.input(2), axis);
}

Value read_scatter_nd(const NodeReader& node) {
    Builder& builder = node.builder();
    const auto [data, indices, picked] = flattened(node);
    if (node.input(2).shape != picked) throw bad_indices(node.input(1), node.input(2));
    const Value updates = reshape(builder, node.input(2), {1, indices.shape[1], data.shape[2]});
    if (!indices.is_constant() || node.text("reduction", "none") != "none")
        return reshape(builder, updated(node, data, indices, updates, 1), node.input(0).shape);
    // An assignment to a slice, whose every place knows its source at load.
    const std::int64_t length = data.shape[1];
    Shape sources = counting(0, length);
    std::int64_t next = length;
    for (const std::int64_t place : indices.constant.as_integers()) {
        if (place >= length) throw bad_indices(node.input(1), node.input(0));
        sources[place] = next++;
    }
    const Value both = concat(builder, {data, updates}, 1);
    return reshape(builder, take(builder, both, Value::of_integers({length}, sources), 1),
                   node.input(0).shape);
}

Values read_top_k(const NodeReader& node) {
    Builder& builder = node.builder();
    const Shape k = node.has("k") ? Shape{node.integer("k", 0)} : node.constant_integers(1);
    const int axis = node.axis(-1);
    const Value input = in_plain_order(builder, node.input(0));
    if (k.size() != 1 || k[0] < 0 || k[0] > input.shape[axis])
        throw InputError(fmt::format("k must be one number from 0 to {}", input.shape[axis]));
    Shape shape = input.shape;
    shape[axis] = k[0];
    const op::TopK top{rows_along(input.shape, axis, axis + 1), static_cast<int>(k[0]),
                       node.flag("largest", true)};
    const Value indices = builder.add(top, {input}, {shape, DataType::Int64});
    return {gather(builder, input, indices, axis), indices};
}

}  // namespace

Readers indexing_readers() {
    return {
        {"Gather", single(read_gather)},
        {"GatherElements", single(read_gather_elements)},
        {"GatherND", single(read_gather_nd)},
        {"Scatter", single(read_scatter_elements)},
        {"ScatterElements", single(read_scatter_elements)},
        {"ScatterND", single(read_scatter_nd)},
        {"TopK", {read_top_k}},
    };
}

}  // namespace convscope::onnx_import
