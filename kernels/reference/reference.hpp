// The reference kernels, which are the tests' oracle: each operator's formula as plain loops in
// double precision. They share no arithmetic with the kernels that are checked against them.
#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::reference {

void run(const ConvProblem& conv, const Buffers& buffers);
void run(const DenseProblem& dense, const Buffers& buffers);
void run(const MaxPoolProblem& pool, const Buffers& buffers);
void run(const LcnProblem& lcn, const Buffers& buffers);
void run(const ReluProblem& relu, const Buffers& buffers);
void run(const SoftmaxProblem& softmax, const Buffers& buffers);
void run(const UnaryProblem& unary, const Buffers& buffers);
void run(const BinaryProblem& binary, const Buffers& buffers);
void run(const ScaleProblem& scale, const Buffers& buffers);
void run(const ReduceProblem& reduce, const Buffers& buffers);
void run(const NormaliseProblem& norm, const Buffers& buffers);
void run(const LrnProblem& lrn, const Buffers& buffers);
void run(const PermuteProblem& permute, const Buffers& buffers);
void run(const ResampleProblem& resample, const Buffers& buffers);
void run(const ConcatProblem& concat, const Buffers& buffers);
void run(const ProductProblem& product, const Buffers& buffers);
void run(const VolumeConvProblem& conv, const Buffers& buffers);
void run(const GatherProblem& gather, const Buffers& buffers);
void run(const ScatterProblem& scatter, const Buffers& buffers);
void run(const TopKProblem& top, const Buffers& buffers);
void run(const ChainProblem& chain, const Buffers& buffers);
void run(const AttentionProblem& attention, const Buffers& buffers);

void run_backward(const ConvProblem& conv, const Buffers& buffers);
void run_backward(const DenseProblem& dense, const Buffers& buffers);
void run_backward(const MaxPoolProblem& pool, const Buffers& buffers);
void run_backward(const LcnProblem& lcn, const Buffers& buffers);
void run_backward(const ReluProblem& relu, const Buffers& buffers);
void run_backward(const SoftmaxProblem& softmax, const Buffers& buffers);
void run_backward(const UnaryProblem& unary, const Buffers& buffers);
void run_backward(const BinaryProblem& binary, const Buffers& buffers);
void run_backward(const ScaleProblem& scale, const Buffers& buffers);
void run_backward(const ReduceProblem& reduce, const Buffers& buffers);
void run_backward(const NormaliseProblem& norm, const Buffers& buffers);
void run_backward(const LrnProblem& lrn, const Buffers& buffers);
void run_backward(const PermuteProblem& permute, const Buffers& buffers);
void run_backward(const ResampleProblem& resample, const Buffers& buffers);
void run_backward(const ConcatProblem& concat, const Buffers& buffers);
void run_backward(const ProductProblem& product, const Buffers& buffers);
void run_backward(const VolumeConvProblem& conv, const Buffers& buffers);
void run_backward(const GatherProblem& gather, const Buffers& buffers);
void run_backward(const ScatterProblem& scatter, const Buffers& buffers);

/// A derivative by central differences, independent of any analytic one. It is invalid at a kink.
template <class Formula>
double slope_by_difference(Formula formula, double x) {
    constexpr double kStep = 1e-7;
    const double above = formula(x + kStep);
    return (above - formula(x - kStep)) / (2 * kStep);
}

}  // namespace convscope::kernels::reference
