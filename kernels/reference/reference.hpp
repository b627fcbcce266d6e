// The oracle: each operator's formula as plain loops in double precision. Shares no arithmetic
// with the kernels that are checked against it.
#pragma once

#include "kernels/variant.hpp"

namespace convscope::kernels::reference {

void run(const ConvProblem& conv, const Buffers& buffers);
void run(const DenseProblem& dense, const Buffers& buffers);
void run(const MaxPoolProblem& pool, const Buffers& buffers);
void run(const LcnProblem& lcn, const Buffers& buffers);
void run(const ReluProblem& relu, const Buffers& buffers);
void run(const SoftmaxProblem& softmax, const Buffers& buffers);

void run_backward(const ConvProblem& conv, const Buffers& buffers);
void run_backward(const DenseProblem& dense, const Buffers& buffers);
void run_backward(const MaxPoolProblem& pool, const Buffers& buffers);
void run_backward(const LcnProblem& lcn, const Buffers& buffers);
void run_backward(const ReluProblem& relu, const Buffers& buffers);
void run_backward(const SoftmaxProblem& softmax, const Buffers& buffers);

/// Stores a convolution's or dense layer's sum, and its rectified copy if one is wanted.
inline void store_sum(const Buffers& buffers, int index, double sum) {
    buffers.output[index] = static_cast<float>(sum);
    if (buffers.rectified) buffers.rectified[index] = static_cast<float>(sum < 0 ? 0 : sum);
}

}  // namespace convscope::kernels::reference
