// The operands of a tiled convolution, laid out so that it copies only whole 16-byte chunks.
#pragma once

#include "kernels/common/tiling.hpp"
#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

/// Packs the weights as [output][steps * kStep] chunks, in the order of Terms, with zeros for the
/// inputs of other groups. They come as [output][depth], or [depth][output] if `is_transposed`.
Packing tiled_weights(const ConvProblem& conv, const TileShape& shape, bool is_transposed);

/// Writes a thin input to the start of the workspace, padded, as [image][y][x] chunks.
void stage_thin_input(const ConvProblem& conv, const Terms& terms, const Buffers& buffers);

}  // namespace convscope::kernels::cuda
