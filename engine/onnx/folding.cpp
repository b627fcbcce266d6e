#include "engine/onnx/folding.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/onnx/layers.hpp"
#include "kernels/cpu/matmul.hpp"

namespace convscope::onnx_import {
namespace {

constexpr std::int64_t kFloatType = 1;  // TensorProto::FLOAT

const Tensor& float_input(const NodeReader& node, int index) {
    const Constant& constant = node.constant(index);
    if (!constant.is_float) throw InputError("it is supported only for floating-point values");
    return *constant.tensor;
}

Constant fold_constant(const NodeReader& node) {
    if (node.has("value_float")) return Constant::of({{}, {node.real("value_float", 0)}});
    if (node.has("value_int")) return Constant::of_integers({}, {node.integer("value_int", 0)});
    if (node.has("value_floats")) {
        const Floats values = node.reals("value_floats");
        return Constant::of({{std::ssize(values)}, values});
    }
    if (node.has("value_ints")) {
        const Shape values = node.integers("value_ints", {});
        return Constant::of_integers({std::ssize(values)}, values);
    }
    return node.tensor("value");
}

Constant fold_identity(const NodeReader& node) {
    return node.constant(0);
}

Constant fold_cast(const NodeReader& node) {
    if (node.integer("to", 0) != kFloatType) throw InputError("only casts to float are supported");
    return {node.constant(0).tensor};
}

template <class Combine>
Constant fold_arithmetic(const NodeReader& node) {
    const Tensor& left = float_input(node, 0);
    const Tensor& right = float_input(node, 1);
    const bool left_is_longer = left.shape.size() >= right.shape.size();
    Shape shape = left_is_longer ? left.shape : right.shape;
    const Shape& shorter = left_is_longer ? right.shape : left.shape;
    std::transform(shorter.rbegin(), shorter.rend(), shape.rbegin(), shape.rbegin(),
                   [](std::int64_t a, std::int64_t b) { return a == 1 ? b : a; });
    Tensor result = left.shape == shape ? left : broadcast(left, shape);
    std::ranges::transform(result.values, broadcast(right, shape).values, result.values.begin(),
                           Combine{});
    return Constant::of(std::move(result));
}

Constant fold_matmul(const NodeReader& node) {
    const Tensor& left = float_input(node, 0);
    const Tensor& right = float_input(node, 1);
    if (left.shape.size() != 2 || right.shape.size() != 2 || left.shape[1] != right.shape[0] ||
        left.values.empty() || right.values.empty()) {
        throw InputError(fmt::format("constants of {} and {} cannot be multiplied",
                                     format_shape(left.shape), format_shape(right.shape)));
    }
    const auto rows = static_cast<int>(left.shape[0]);
    const auto depth = static_cast<int>(left.shape[1]);
    const auto columns = static_cast<int>(right.shape[1]);
    Tensor product = Tensor::with_shape({rows, columns});
    kernels::cpu::matmul(rows, columns, depth, {left.values.data(), depth},
                         {right.values.data(), columns}, {product.values.data(), columns});
    return Constant::of(std::move(product));
}

Constant fold_transpose(const NodeReader& node) {
    const Constant& input = node.constant(0);
    Shape reversed(input.tensor->shape.size());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    Constant result = Constant::of(transposed(*input.tensor, node.integers("perm", reversed)));
    result.is_float = input.is_float;
    return result;
}

Constant fold_reshape(const NodeReader& node) {
    Constant result = node.constant(0);
    const Shape shape = find_layer_reader("Reshape")(node, result.tensor->shape).output;
    result.tensor = std::make_shared<Tensor>(shape, result.tensor->values);
    return result;
}

}  // namespace

Folder find_folder(const std::string& type) {
    static const std::map<std::string, Folder> folders{
        {"Add", fold_arithmetic<std::plus<>>},
        {"Cast", fold_cast},
        {"Constant", fold_constant},
        {"Div", fold_arithmetic<std::divides<>>},
        {"Identity", fold_identity},
        {"MatMul", fold_matmul},
        {"Mul", fold_arithmetic<std::multiplies<>>},
        {"Reshape", fold_reshape},
        {"Sub", fold_arithmetic<std::minus<>>},
        {"Transpose", fold_transpose},
    };
    const auto found = folders.find(type);
    return found == folders.end() ? nullptr : found->second;
}

}  // namespace convscope::onnx_import
