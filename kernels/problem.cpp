#include "kernels/problem.hpp"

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

// Nine for the mean, 28 for the variance, then the root, the maximum and the division.
Footprint measure(const LcnProblem& lcn) {
    return same_size(lcn.output_count(), 40);
}
Footprint measure(const ReluProblem& relu) {
    return same_size(relu.count, 1);
}
// Maximum, subtraction, exponential, sum and division.
Footprint measure(const SoftmaxProblem& softmax) {
    return same_size(softmax.output_count(), 5);
}

}  // namespace

Footprint footprint(const Problem& problem) {
    return std::visit([](const auto& typed) { return measure(typed); }, problem);
}

}  // namespace convscope::kernels
