#include "engine/onnx/layers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/onnx/windows.hpp"

namespace convscope::onnx_import {
namespace {

void require_maps(const Shape& input) {
    if (input.size() != 4) {
        throw InputError(fmt::format("only 2-D maps (NxCxHxW) are supported, and the input is {}",
                                     format_shape(input)));
    }
}

InputError misfit(const Shape& weights, const Shape& input) {
    return InputError{fmt::format("weights of {} do not fit an input of {}", format_shape(weights),
                                  format_shape(input))};
}

SharedTensor zeros(std::int64_t count) {
    return std::make_shared<Tensor>(Shape{count}, Floats(count, 0.0F));
}

SharedTensor scaled(const SharedTensor& tensor, float factor) {
    if (factor == 1.0F) return tensor;
    auto result = std::make_shared<Tensor>(*tensor);
    for (float& value : result->values) value *= factor;
    return result;
}

bool all_finite(const Floats& values) {
    int others = 0;  // Counted, with no early exit, so that the loop vectorises.
    for (const float value : values) {
        others += std::abs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
    }
    return others == 0;
}

Layer read_conv(const NodeReader& node, const Shape& input) {
    require_maps(input);
    const SharedTensor weights = node.constant(1).tensor;
    const Shape& filters = weights->shape;
    const std::int64_t groups = node.integer("group", 1);
    if (filters.size() != 4 || weights->values.empty() || groups < 1 || filters[0] % groups != 0 ||
        filters[1] * groups != input[1]) {
        throw misfit(filters, input);
    }
    const SharedTensor bias = node.has_input(2) ? node.constant(2).tensor : zeros(filters[0]);
    if (bias->shape != Shape{filters[0]}) {
        throw InputError(fmt::format("a bias of {} does not fit {} filters",
                                     format_shape(bias->shape), filters[0]));
    }
    const auto [y, x] = read_window(node, input, {filters[2], filters[3]});
    return {op::Conv{y, x, static_cast<int>(groups), {weights, bias}},
            {input[0], filters[0], y.output, x.output}};
}

Layer read_max_pool(const NodeReader& node, const Shape& input) {
    require_maps(input);
    const auto [y, x] = read_window(node, input, node.integers("kernel_shape", {}));
    return {op::MaxPool{y, x}, {input[0], input[1], y.output, x.output}};
}

Layer dense_layer(const Shape& input, const SharedTensor& weights, SharedTensor bias) {
    if (weights->shape.size() != 2 || weights->values.empty() || input.empty() ||
        input.back() != weights->shape[0]) {
        throw misfit(weights->shape, input);
    }
    Shape output = input;
    output.back() = weights->shape[1];
    bias = bias ? std::make_shared<Tensor>(Shape{output.back()},
                                           broadcast(*bias, {1, output.back()}).values)
                : zeros(output.back());
    return {op::Dense{{weights, bias}, all_finite(weights->values)}, output};
}

Layer read_gemm(const NodeReader& node, const Shape& input) {
    if (node.integer("transA", 0) != 0) throw InputError("transA is not supported");
    SharedTensor weights = node.constant(1).tensor;
    if (input.size() != 2) throw misfit(weights->shape, input);
    if (node.integer("transB", 0) != 0) {
        weights = std::make_shared<Tensor>(transposed(*weights, {1, 0}));
    }
    return dense_layer(
        input, scaled(weights, node.real("alpha", 1)),
        node.has_input(2) ? scaled(node.constant(2).tensor, node.real("beta", 1)) : nullptr);
}

Layer read_matmul(const NodeReader& node, const Shape& input) {
    return dense_layer(input, node.constant(1).tensor, nullptr);
}

Layer read_lcn(const NodeReader& /*node*/, const Shape& input) {
    require_maps(input);
    return {op::Lcn{}, input};
}

Layer read_relu(const NodeReader& /*node*/, const Shape& input) {
    return {op::Relu{}, input};
}

Layer read_softmax(const NodeReader& node, const Shape& input) {
    // Before opset 13 the axis cuts the tensor in two, and all that follows it is one row.
    const bool is_one_axis = node.opset() >= 13;
    const int axis = node.axis(is_one_axis ? -1 : 1, input.size());
    return {op::Softmax{axis, is_one_axis ? axis + 1 : static_cast<int>(input.size())}, input};
}

Layer read_flatten(const NodeReader& node, const Shape& input) {
    const auto cut = input.begin() + node.axis(1, input.size(), true);
    return {op::Reshape{},
            {element_count(Shape(input.begin(), cut)), element_count(Shape(cut, input.end()))}};
}

Layer read_reshape(const NodeReader& node, const Shape& input) {
    const std::optional<Shape>& wanted = node.constant(1).integers;
    if (!wanted) throw InputError("the new shape must be int64");
    Shape output = *wanted;
    if (node.integer("allowzero", 0) == 0) {
        for (std::size_t axis = 0; axis < std::min(output.size(), input.size()); ++axis) {
            if (output[axis] == 0) output[axis] = input[axis];
        }
    }
    if (const auto open = std::ranges::find(output, -1); open != output.end()) {
        *open = 1;
        *open = element_count(input) / std::max<std::int64_t>(element_count(output), 1);
    }
    if (element_count(output) != element_count(input)) {
        throw InputError(
            fmt::format("{} cannot be reshaped to {}", format_shape(input), format_shape(*wanted)));
    }
    return {op::Reshape{}, output};
}

Layer read_identity(const NodeReader& /*node*/, const Shape& input) {
    return {op::Reshape{}, input};
}

Layer read_dropout(const NodeReader& node, const Shape& input) {
    if (node.has_input(2) && node.constant(2).tensor->values != Floats{0.0F}) {
        throw InputError("training mode is not supported");
    }
    return {op::Reshape{}, input};
}

}  // namespace

LayerReader find_layer_reader(const std::string& type) {
    static const std::map<std::string, LayerReader> readers{
        {"Conv", read_conv},
        {"Dropout", read_dropout},
        {"Flatten", read_flatten},
        {"Gemm", read_gemm},
        {"Identity", read_identity},
        {"MatMul", read_matmul},
        {"MaxPool", read_max_pool},
        {"Relu", read_relu},
        {"Reshape", read_reshape},
        {"Softmax", read_softmax},
        {"convscope.LocalContrastNorm", read_lcn},
    };
    const auto found = readers.find(type);
    return found == readers.end() ? nullptr : found->second;
}

}  // namespace convscope::onnx_import
