#pragma once

#include "kernels/common/variant.hpp"
#include "kernels/cuda/gemm/attention.hpp"
#include "kernels/cuda/nhwc/chain.hpp"

namespace convscope::kernels::cuda {

KernelVariants variants_for(const ConvProblem& conv);
KernelVariants variants_for(const DenseProblem& dense);
KernelVariants variants_for(const MaxPoolProblem& pool);
KernelVariants variants_for(const LcnProblem& lcn);
KernelVariants variants_for(const ReluProblem& relu);
KernelVariants variants_for(const SoftmaxProblem& softmax);
KernelVariants variants_for(const UnaryProblem& unary);
KernelVariants variants_for(const BinaryProblem& binary);
KernelVariants variants_for(const ScaleProblem& scale);
KernelVariants variants_for(const ReduceProblem& reduce);
KernelVariants variants_for(const NormaliseProblem& norm);
KernelVariants variants_for(const LrnProblem& lrn);
KernelVariants variants_for(const PermuteProblem& permute);
KernelVariants variants_for(const ResampleProblem& resample);
KernelVariants variants_for(const ConcatProblem& concat);
KernelVariants variants_for(const ProductProblem& product);
KernelVariants variants_for(const TopKProblem& top);
KernelVariants variants_for(const PoolLcnProblem& both);

KernelVariants backward_variants_for(const ConvProblem& conv);
KernelVariants backward_variants_for(const DenseProblem& dense);
KernelVariants backward_variants_for(const MaxPoolProblem& pool);
KernelVariants backward_variants_for(const LcnProblem& lcn);
KernelVariants backward_variants_for(const ReluProblem& relu);
KernelVariants backward_variants_for(const SoftmaxProblem& softmax);
KernelVariants backward_variants_for(const UnaryProblem& unary);
KernelVariants backward_variants_for(const BinaryProblem& binary);
KernelVariants backward_variants_for(const ScaleProblem& scale);
KernelVariants backward_variants_for(const ReduceProblem& reduce);
KernelVariants backward_variants_for(const NormaliseProblem& norm);
KernelVariants backward_variants_for(const LrnProblem& lrn);
KernelVariants backward_variants_for(const PermuteProblem& permute);
KernelVariants backward_variants_for(const ResampleProblem& resample);
KernelVariants backward_variants_for(const ConcatProblem& concat);
KernelVariants backward_variants_for(const ProductProblem& product);

}  // namespace convscope::kernels::cuda
