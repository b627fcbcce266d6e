// What a node computes. The formulas are in kernels/problem.hpp.
#pragma once

#include <memory>
#include <variant>

#include "engine/base/tensor.hpp"
#include "kernels/problem.hpp"

namespace convscope {

using SharedTensor = std::shared_ptr<const Tensor>;

/// The learned values of a layer. A layer without a bias has one of zeros.
struct Parameters {
    SharedTensor weights;
    SharedTensor bias;
};

namespace op {

/// Weights are [output][input of the group][y][x].
struct Conv {
    kernels::Axis y;
    kernels::Axis x;
    int groups = 1;
    Parameters parameters;
};

/// Acts on the last axis. Weights are [input][output].
struct Dense {
    Parameters parameters;
    bool finite_weights = true;
};

struct MaxPool {
    kernels::Axis y;
    kernels::Axis x;
};

struct Lcn {};
struct Relu {};

/// Normalises over the axes from `first_axis` up to, but without, `end_axis`.
struct Softmax {
    int first_axis = 1;
    int end_axis = 2;
};

/// The same values in the same order, under another name and perhaps another shape.
struct Reshape {};

}  // namespace op

using Operator =
    std::variant<op::Conv, op::Dense, op::MaxPool, op::Lcn, op::Relu, op::Softmax, op::Reshape>;

/// Null for an operator that learns nothing.
inline const Parameters* parameters_of(const Operator& op) {
    if (const auto* conv = std::get_if<op::Conv>(&op)) return &conv->parameters;
    if (const auto* dense = std::get_if<op::Dense>(&op)) return &dense->parameters;
    return nullptr;
}

}  // namespace convscope
