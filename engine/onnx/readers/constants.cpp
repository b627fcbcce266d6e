// The operators that make constants, and those that exporters use only to work out shapes.
#include <algorithm>
#include <cmath>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

/// Wide enough to hold any int64 or float exactly.
using Exact = long double;
using Exacts = std::vector<Exact>;

Exacts exact_values(const Constant& constant) {
    if (constant.integers) return {constant.integers->begin(), constant.integers->end()};
    return {constant.tensor->values.begin(), constant.tensor->values.end()};
}

Value value_of(const Shape& shape, const Exacts& values, DataType type) {
    if (element_type_of(type).kind == ElementKind::Float)
        return Value::of(Constant::of({shape, Floats(values.begin(), values.end())})).typed(type);
    Shape integers;
    for (const Exact value : values) integers.push_back(saturated(value));
    return Value::of_integers(shape, std::move(integers), type);
}

Value read_range(const NodeReader& node) {
    const auto scalar = [&](int i) {
        const Exacts values = exact_values(node.sizing(i));
        if (values.size() != 1)
            throw InputError("its start, limit and step must be one number each");
        return values[0];
    };
    const Exact start = scalar(0);
    const Exact step = scalar(2);
    const std::int64_t count =
        std::max<std::int64_t>(saturated(std::ceil((scalar(1) - start) / step)), 0);
    Exacts values(table_size({count}));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = start + i * step;
    return value_of({count}, values, node.input(0).type);
}

Value read_constant_node(const NodeReader& node) {
    if (node.has("value_float")) return Value::of(node.real("value_float", 0));
    if (node.has("value_int")) return Value::of_integers({}, {node.integer("value_int", 0)});
    if (node.has("value_floats")) {
        const Floats values = node.reals("value_floats");
        return Value::of(Constant::of({{std::ssize(values)}, values}));
    }
    if (node.has("value_ints")) {
        const Shape values = node.integers("value_ints", {});
        return Value::of_integers({std::ssize(values)}, values);
    }
    if (node.has("sparse_value")) return Value::of(node.tensor("sparse_value"));
    if (!node.has("value")) throw Unsupported("of text");
    return Value::of(node.tensor("value"));
}

Value read_constant_of_shape(const NodeReader& node) {
    const Shape shape = node.constant_integers(0);
    const Constant fill = node.has("value") ? node.tensor("value") : Value::of(0).constant;
    if (fill.tensor->values.size() != 1) throw InputError("its value must be one number");
    if (fill.integers)
        return Value::of_integers(shape, Shape(table_size(shape), fill.integers->at(0)), fill.type);
    return Value::of(Constant::of({shape, Floats(element_count(shape), fill.tensor->values[0])}))
        .typed(fill.type);
}

Value read_shape(const NodeReader& node) {
    const Shape& shape = node.input(0).shape;
    const std::int64_t rank = std::ssize(shape);
    const auto place = [&](const char* name, std::int64_t fallback) {
        const std::int64_t axis = node.integer(name, fallback);
        return shape.begin() + std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const Shape part(place("start", 0), std::max(place("start", 0), place("end", rank)));
    return Value::of_integers({std::ssize(part)}, part);
}

Value read_size(const NodeReader& node) {
    return Value::of_integers({}, {node.input(0).count()});
}

}  // namespace

Readers constant_readers() {
    return {
        {"Constant", single(read_constant_node)},
        {"ConstantOfShape", single(read_constant_of_shape)},
        {"Range", single(read_range)},
        {"Shape", single(read_shape)},
        {"Size", single(read_size)},
    };
}

}  // namespace convscope::onnx_import
