#include "engine/graph/lowering.hpp"

namespace convscope {
namespace {

using Lowered = std::optional<kernels::Problem>;

struct Lowering {
    const Node& node;
    const Shape& input;
    const Shape& output;
    int batch;

    int size(std::size_t axis) const { return static_cast<int>(input[axis]); }
    int output_count() const { return static_cast<int>(element_count(output)); }
    /// The number of copies of an operand in a batch: all items share one copy of a constant.
    int copies(std::size_t operand) const { return node.constants[operand] ? 1 : batch; }

    template <class RowProblem>
    RowProblem with_more_rows(RowProblem problem) const {
        problem.rows.outer *= batch;
        return problem;
    }

    kernels::StridedIndex stacked(const kernels::StridedIndex& strided, int copies) const {
        if (batch == 1) return strided;
        kernels::StridedIndex all;
        all.add_axis(batch, copies > 1 ? strided.extent() : 0);
        for (int i = 0; i < strided.rank; ++i) all.add_axis(strided.sizes[i], strided.strides[i]);
        return all;
    }

    template <class PickingProblem>
    PickingProblem with_more_picks(PickingProblem problem) const {
        problem.picks.rows.outer *= batch;
        problem.picks.stored *= copies(0);
        problem.picks.indices = stacked(problem.picks.indices, copies(1));
        return problem;
    }

    Lowered operator()(const op::Conv& conv) const {
        return kernels::ConvProblem{batch * size(0), size(1), static_cast<int>(output[1]),
                                    conv.groups,     conv.y,  conv.x};
    }
    Lowered operator()(const op::TransposedConv& conv) const {
        return kernels::TransposedConvProblem{
            {batch * size(0), static_cast<int>(output[1]), size(1), conv.groups, conv.y, conv.x}};
    }
    Lowered operator()(const op::VolumeConv& conv) const {
        std::array channels{size(1), static_cast<int>(output[1])};
        if (conv.is_transposed) std::swap(channels[0], channels[1]);
        return kernels::VolumeConvProblem{
            {batch * size(0), channels[0], channels[1], conv.groups, conv.y, conv.x},
            conv.z,
            conv.is_transposed};
    }
    Lowered operator()(const op::Gather& gather) const { return with_more_picks(gather); }
    Lowered operator()(const op::Scatter& scatter) const { return with_more_picks(scatter); }
    Lowered operator()(const op::TopK& top) const { return with_more_rows(top); }
    Lowered operator()(const op::Dense& dense) const {
        const auto outputs = static_cast<int>(output.back());
        return kernels::DenseProblem{batch * (output_count() / outputs), size(input.size() - 1),
                                     outputs, dense.finite_weights};
    }
    Lowered operator()(const op::MaxPool& pool) const {
        const int planes = size(0) * size(1);
        return kernels::MaxPoolProblem{batch * planes, pool.y, pool.x, pool.result, planes};
    }
    Lowered operator()(const op::Lcn& /*lcn*/) const {
        return kernels::LcnProblem{batch * size(0) * size(1), size(2), size(3)};
    }
    Lowered operator()(const op::Relu& /*relu*/) const {
        return kernels::ReluProblem{batch * output_count()};
    }
    Lowered operator()(const op::Unary& unary) const {
        return kernels::UnaryProblem{batch * output_count(), unary.unary_op};
    }
    Lowered operator()(const op::Scale& scale) const {
        return with_more_rows(kernels::ScaleProblem{scale.rows});
    }
    Lowered operator()(const op::Normalise& norm) const { return with_more_rows(norm.problem); }
    Lowered operator()(op::Reduce reduce) const {
        if (input.size() == 4 && reduce.rows.outer == size(0) * size(1)) reduce.channels = size(1);
        return with_more_rows(reduce);
    }
    Lowered operator()(const op::Lrn& lrn) const { return with_more_rows(lrn); }
    Lowered operator()(op::Softmax softmax) const {
        softmax.outer *= batch;
        return softmax;
    }
    Lowered operator()(const op::Binary& binary) const {
        return op::Binary{
            binary.arithmetic,
            {stacked(binary.indexers[0], copies(0)), stacked(binary.indexers[1], copies(1))}};
    }
    Lowered operator()(const op::Permute& permute) const {
        return op::Permute{stacked(permute.strided, batch)};
    }
    Lowered operator()(op::Resample resample) const {
        resample.batch = batch;
        return resample;
    }
    Lowered operator()(op::Concat concat) const {
        concat.runs *= batch;
        for (std::size_t i = 0; i < concat.parts.size(); ++i) concat.parts[i].runs *= copies(i);
        return concat;
    }
    Lowered operator()(op::Product product) const {
        product.count *= batch;
        for (const int i : {0, 1}) product.stored[i] *= copies(i);
        return product;
    }
    Lowered operator()(const op::Constant& /*constant*/) const {
        return op::Concat{batch, {{output_count(), 1}}};
    }
    Lowered operator()(const op::Reshape& /*reshape*/) const { return std::nullopt; }
};

}  // namespace

Lowered lower(const Node& node, const Shape& input, const Shape& output, int batch) {
    if (element_count(output) == 0) return std::nullopt;
    return std::visit(Lowering{node, input, output, batch}, node.op);
}

Lowered lower(const Graph& graph, const Node& node, int batch) {
    return lower(node, graph.tensors[node.inputs[0]].stored_shape(),
                 graph.tensors[node.output].stored_shape(), batch);
}

}  // namespace convscope
