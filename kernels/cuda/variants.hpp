#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

Ladder ladder(const ConvProblem& conv);
Ladder ladder(const DenseProblem& dense);
Ladder ladder(const MaxPoolProblem& pool);
Ladder ladder(const LcnProblem& lcn);
Ladder ladder(const ReluProblem& relu);
Ladder ladder(const SoftmaxProblem& softmax);
Ladder ladder(const UnaryProblem& unary);
Ladder ladder(const BinaryProblem& binary);
Ladder ladder(const ScaleProblem& scale);
Ladder ladder(const ReduceProblem& reduce);
Ladder ladder(const NormaliseProblem& norm);
Ladder ladder(const LrnProblem& lrn);
Ladder ladder(const PermuteProblem& permute);
Ladder ladder(const ResampleProblem& resample);
Ladder ladder(const ConcatProblem& concat);
Ladder ladder(const ProductProblem& product);
Ladder ladder(const PoolLcnProblem& both);

Ladder backward_ladder(const ConvProblem& conv);
Ladder backward_ladder(const DenseProblem& dense);
Ladder backward_ladder(const MaxPoolProblem& pool);
Ladder backward_ladder(const LcnProblem& lcn);
Ladder backward_ladder(const ReluProblem& relu);
Ladder backward_ladder(const SoftmaxProblem& softmax);
Ladder backward_ladder(const UnaryProblem& unary);
Ladder backward_ladder(const BinaryProblem& binary);
Ladder backward_ladder(const ScaleProblem& scale);
Ladder backward_ladder(const ReduceProblem& reduce);
Ladder backward_ladder(const NormaliseProblem& norm);
Ladder backward_ladder(const LrnProblem& lrn);
Ladder backward_ladder(const PermuteProblem& permute);
Ladder backward_ladder(const ResampleProblem& resample);
Ladder backward_ladder(const ConcatProblem& concat);
Ladder backward_ladder(const ProductProblem& product);

}  // namespace convscope::kernels::cuda
