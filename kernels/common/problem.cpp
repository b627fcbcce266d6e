#include "kernels/common/problem.hpp"

#include "kernels/common/epilogue.hpp"

namespace convscope::kernels {
namespace {

using Count = std::int64_t;

Footprint measure(const ConvProblem& conv) {
    return {.inputs = Count{conv.batch} * conv.in_channels * conv.in_plane(),
            .weights = Count{conv.out_channels} * conv.depth(),
            .biases = conv.out_channels,
            .outputs = conv.output_count(),
            .operations = Count{2} * conv.output_count() * conv.depth()};
}

Footprint measure(const DenseProblem& dense) {
    return {.inputs = Count{dense.batch} * dense.inputs,
            .weights = Count{dense.inputs} * dense.outputs,
            .biases = dense.outputs,
            .outputs = dense.output_count(),
            .operations = Count{2} * dense.output_count() * dense.inputs};
}

Footprint measure(const MaxPoolProblem& pool) {
    return {.inputs = Count{pool.planes} * pool.y.input * pool.x.input,
            .outputs = pool.output_count(),
            .operations = Count{pool.output_count()} * pool.y.kernel * pool.x.kernel};
}

Footprint same_size(Count values, int operations_each) {
    return {.inputs = values, .outputs = values, .operations = values * operations_each};
}

// Per value: 9 operations for the mean, 28 for the variance, a root, a maximum and a division.
Footprint measure(const LcnProblem& lcn) {
    return same_size(lcn.output_count(), 40);
}
Footprint measure(const ReluProblem& relu) {
    return same_size(relu.count, 1);
}
// Per value: a maximum, a subtraction, an exponential, a sum and a division.
Footprint measure(const SoftmaxProblem& softmax) {
    return same_size(softmax.output_count(), 5);
}

Footprint measure(const TransposedConvProblem& transposed) {
    Footprint size = measure(transposed.mirror);
    std::swap(size.inputs, size.outputs);
    size.biases = transposed.mirror.in_channels;
    return size;
}

Footprint measure(const UnaryProblem& unary) {
    return same_size(unary.count, 1);
}

Footprint measure(const BinaryProblem& binary) {
    return {.inputs = Count{binary.indexers[0].extent()} + binary.indexers[1].extent(),
            .outputs = binary.output_count(),
            .operations = binary.output_count()};
}

Footprint with_gains(Footprint size, Count gains) {
    size.weights = size.biases = gains;
    return size;
}

Footprint measure(const ScaleProblem& scale) {
    return with_gains(same_size(scale.output_count(), 2), scale.rows.length);
}

Footprint measure(const ReduceProblem& reduce) {
    return {.inputs = reduce.rows.count(),
            .outputs = reduce.output_count(),
            .operations = reduce.rows.count()};
}

// Per value: one operation for the mean, three for the variance and four for the result.
Footprint measure(const NormaliseProblem& norm) {
    return with_gains(same_size(norm.output_count(), 8), norm.groups * norm.gains_per_row());
}

Footprint measure(const LrnProblem& lrn) {
    return same_size(lrn.output_count(), 2 * lrn.size + 4);
}

Footprint measure(const PermuteProblem& permute) {
    return same_size(permute.output_count(), 0);
}

Footprint measure(const ResampleProblem& resample) {
    Footprint size{.inputs = resample.input_count(), .outputs = resample.output_count()};
    for (const AxisMap& map : *resample.maps) {
        size.operations += Count{2} * resample.batch * map.input.rows() * std::ssize(map.taps);
    }
    return size;
}

Footprint measure(const ConcatProblem& concat) {
    return same_size(concat.output_count(), 0);
}

Footprint measure(const ProductProblem& product) {
    return {.inputs = Count{product.operand_count(0)} + product.operand_count(1),
            .outputs = product.output_count(),
            .operations = Count{2} * product.output_count() * product.depth};
}

Footprint measure(const VolumeConvProblem& conv) {
    Footprint size = measure(conv.slices(conv.planar.batch * conv.z.output));
    size.inputs = Count{conv.planar.input_count()} * conv.z.input;
    if (conv.is_transposed) {
        std::swap(size.inputs, size.outputs);
        size.biases = conv.planar.in_channels;
    }
    return size;
}

Footprint measure(const GatherProblem& gather) {
    return {.inputs = Count{gather.output_count()} + gather.picks.indices.extent(),
            .outputs = gather.output_count()};
}

Footprint measure(const ScatterProblem& scatter) {
    const Count updates = scatter.picks.picked().count();
    return {.inputs = updates + scatter.picks.indices.extent(),
            .outputs = scatter.output_count(),
            .operations = updates};
}

Footprint measure(const TopKProblem& top) {
    return {
        .inputs = top.rows.count(), .outputs = top.output_count(), .operations = top.rows.count()};
}

Footprint measure(const PoolLcnProblem& both) {
    Footprint size = measure(both.pool);
    size.operations += measure(both.lcn()).operations;
    return size;
}

Footprint measure(const ChainProblem& chain) {
    return same_size(chain.output_count(), 0);
}

Footprint measure(const AttentionProblem& p) {
    const Count row = p.depth + p.width;
    return {.inputs = p.count * (Count{p.queries} * p.depth + p.keys * row),
            .outputs = p.output_count(),
            .operations = Count{p.count} * p.queries * p.keys * (2 * row + 5)};
}

struct Maps {
    Rows input;
    Rows output;
};

template <class TypedProblem>
Maps maps_of(const TypedProblem& problem, int /*operand*/) {
    const Footprint size = measure(problem);
    return {{1, 1, static_cast<int>(size.inputs)}, {1, 1, static_cast<int>(size.outputs)}};
}

Maps maps_of(const ConvProblem& conv, int /*operand*/) {
    return {{conv.batch, conv.in_channels, conv.in_plane()},
            {conv.batch, conv.out_channels, conv.out_plane()}};
}

Maps maps_of(const DenseProblem& dense, int /*operand*/) {
    return {{dense.batch, dense.inputs}, {dense.batch, dense.outputs}};
}

Maps maps_of(const MaxPoolProblem& pool, int /*operand*/) {
    const int items = pool.planes / pool.planes_per_item;
    return {{items, pool.planes_per_item, pool.y.input * pool.x.input},
            {items, pool.planes_per_item, pool.y.output * pool.x.output}};
}

Maps maps_of(const ReduceProblem& reduce, int /*operand*/) {
    const Rows& rows = reduce.rows;
    const int items = rows.outer / reduce.channels;
    return {{items, reduce.channels, rows.length * rows.inner},
            {items, reduce.channels, rows.inner}};
}

Maps maps_of(const NormaliseProblem& norm, int /*operand*/) {
    return {norm.rows, norm.rows};
}

Maps maps_of(const ChainProblem& chain, int /*operand*/) {
    return {chain.maps, chain.maps};
}

Maps maps_of(const AttentionProblem& p, int operand) {
    return {{p.operands[operand].size / kOctet, kOctet}, {p.output.size / kOctet, kOctet}};
}

}  // namespace

Rows input_maps(const Problem& problem, int operand) {
    return std::visit([=](const auto& typed) { return maps_of(typed, operand).input; }, problem);
}

Rows output_maps(const Problem& problem) {
    return std::visit([](const auto& typed) { return maps_of(typed, 0).output; }, problem);
}

Footprint footprint(const Problem& problem) {
    return std::visit([](const auto& typed) { return measure(typed); }, problem);
}

int ConcatProblem::start_of(int part) const {
    int start = 0;
    for (int i = 0; i < part; ++i) start += parts[i].length;
    return start;
}

}  // namespace convscope::kernels
