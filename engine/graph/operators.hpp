// What a node computes. The formulas are in kernels/common/problem.hpp; sizes are those of one
// item.
#pragma once

#include <memory>
#include <variant>

#include "engine/base/tensor.hpp"
#include "kernels/common/problem.hpp"

namespace convscope {

using SharedTensor = std::shared_ptr<const Tensor>;

/// The weights and bias of a layer.
struct Parameters {
    SharedTensor weights;
    SharedTensor bias;
    bool has_bias = true;  ///< If not, `bias` holds zeros.
};

namespace op {

/// Weights are [output][input of the group][y][x].
struct Conv {
    kernels::Axis y;
    kernels::Axis x;
    int groups = 1;
    Parameters parameters;
};

/// The axes and weights are those of the convolution that this one is the transpose of.
struct TransposedConv {
    kernels::Axis y;
    kernels::Axis x;
    int groups = 1;
    Parameters parameters;
};

/// Weights are [output][input of the group][z][y][x]; if transposed, as for TransposedConv.
struct VolumeConv {
    kernels::Axis z;
    kernels::Axis y;
    kernels::Axis x;
    int groups = 1;
    bool is_transposed = false;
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
    kernels::MaxPoolProblem::Result result = kernels::MaxPoolProblem::Result::Value;
};

struct Lcn {};
struct Relu {};

struct Unary {
    kernels::UnaryOp unary_op;
};

/// Batch normalisation, with its running statistics folded into the scale and the bias.
struct Scale {
    kernels::Rows rows;
    Parameters parameters;
};

struct Normalise {
    kernels::NormaliseProblem problem;
    Parameters parameters;
};

using Softmax = kernels::SoftmaxProblem;
using Binary = kernels::BinaryProblem;
using Reduce = kernels::ReduceProblem;
using Lrn = kernels::LrnProblem;
using Permute = kernels::PermuteProblem;
using Resample = kernels::ResampleProblem;
using Concat = kernels::ConcatProblem;
using Product = kernels::ProductProblem;
using Gather = kernels::GatherProblem;
using Scatter = kernels::ScatterProblem;
using TopK = kernels::TopKProblem;

/// The same values in the same order, under another name and perhaps another shape.
struct Reshape {};

/// A held input, or an output that does not depend on the input: the node's one constant.
struct Constant {};

}  // namespace op

using Operator =
    std::variant<op::Conv, op::TransposedConv, op::Dense, op::MaxPool, op::Lcn, op::Relu, op::Unary,
                 op::Scale, op::Normalise, op::Softmax, op::Binary, op::Reduce, op::Lrn,
                 op::Permute, op::Resample, op::Concat, op::Product, op::VolumeConv, op::Gather,
                 op::Scatter, op::TopK, op::Reshape, op::Constant>;

template <class... Ops>
bool is_one_of(const Operator& op) {
    return (std::holds_alternative<Ops>(op) || ...);
}

/// Whether each output channel is a new feature, made by weights of its own.
inline bool has_filters(const Operator& op) {
    return is_one_of<op::Conv, op::TransposedConv, op::VolumeConv, op::Dense>(op);
}

/// Null for an operator that learns nothing.
const Parameters* parameters_of(const Operator& op);

}  // namespace convscope
