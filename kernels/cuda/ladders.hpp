#pragma once

#include "kernels/variant.hpp"

namespace convscope::kernels::cuda {

Ladder ladder(const ConvProblem& conv);
Ladder ladder(const DenseProblem& dense);
Ladder ladder(const MaxPoolProblem& pool);
Ladder ladder(const LcnProblem& lcn);
Ladder ladder(const ReluProblem& relu);
Ladder ladder(const SoftmaxProblem& softmax);

Ladder backward_ladder(const ConvProblem& conv);
Ladder backward_ladder(const DenseProblem& dense);
Ladder backward_ladder(const MaxPoolProblem& pool);
Ladder backward_ladder(const LcnProblem& lcn);
Ladder backward_ladder(const ReluProblem& relu);
Ladder backward_ladder(const SoftmaxProblem& softmax);

}  // namespace convscope::kernels::cuda
