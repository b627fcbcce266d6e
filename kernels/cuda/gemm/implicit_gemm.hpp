// Implicit GEMM: the tiled matrix product behind convolutions and batched dense layers.
#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

/// Whether the problem fits a launch grid, and its groups are wide enough to fill the tiles.
bool suits_implicit_gemm(const ConvProblem& conv);

/// The split-K factor: into how many parts each sum must be cut for the tiles to fill this GPU.
int parts_to_fill_gpu(const ConvProblem& conv);

/// Weights are [group][depth][output of the group]; the bias may be null. With more than one part,
/// the workspace holds `parts * conv.output_count()` values.
void implicit_gemm(const ConvProblem& conv, int parts, const Buffers& buffers);

/// Finishes the bias plus the sum of the workspace's `parts` partial results, each in NCHW. A fixed
/// order of summing keeps results the same from run to run.
void sum_parts(int parts, const Rows& maps, const Buffers& buffers);

}  // namespace convscope::kernels::cuda
