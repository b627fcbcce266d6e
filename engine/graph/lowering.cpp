#include "engine/run/lowering.hpp"

namespace convscope {
namespace {

using Lowered = std::optional<kernels::Problem>;

struct Lowering {
    const Shape& input;
    const Shape& output;
    int batch;

    int product(std::size_t first_axis, std::size_t end_axis) const {
        return static_cast<int>(
            element_count({input.data() + first_axis, input.data() + end_axis}));
    }
    int size(std::size_t axis) const { return static_cast<int>(input[axis]); }

    Lowered operator()(const op::Conv& conv) const {
        return kernels::ConvProblem{batch * size(0), size(1), static_cast<int>(output[1]),
                                    conv.groups,     conv.y,  conv.x};
    }
    Lowered operator()(const op::Dense& dense) const {
        const std::size_t last = input.size() - 1;
        return kernels::DenseProblem{batch * product(0, last), size(last),
                                     static_cast<int>(output.back()), dense.finite_weights};
    }
    Lowered operator()(const op::MaxPool& pool) const {
        return kernels::MaxPoolProblem{batch * product(0, 2), pool.y, pool.x};
    }
    Lowered operator()(const op::Lcn& /*lcn*/) const {
        return kernels::LcnProblem{batch * product(0, 2), size(2), size(3)};
    }
    Lowered operator()(const op::Relu& /*relu*/) const {
        return kernels::ReluProblem{batch * product(0, input.size())};
    }
    Lowered operator()(const op::Softmax& softmax) const {
        return kernels::SoftmaxProblem{batch * product(0, softmax.first_axis),
                                       product(softmax.first_axis, softmax.end_axis),
                                       product(softmax.end_axis, input.size())};
    }
    Lowered operator()(const op::Reshape& /*reshape*/) const { return std::nullopt; }
};

}  // namespace

Lowered lower(const Graph& graph, const Node& node, int batch) {
    const TensorInfo& output = graph.tensors[node.output];
    if (output.count() == 0) return std::nullopt;
    return std::visit(Lowering{graph.tensors[node.inputs[0]].shape, output.shape, batch}, node.op);
}

}  // namespace convscope
