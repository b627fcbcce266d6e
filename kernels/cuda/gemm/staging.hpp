// The operands of a tensor-core convolution, laid out so that it copies only whole, aligned 16-byte
// chunks and needs no bounds checks: the input is padded and transposed to NHWC.
#pragma once

#include <cstdint>

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cuda {

struct Staging {
    /// Chunks of the sum that a block takes at a time: one 128-byte line of each row.
    static constexpr int kStep = 8;

    explicit Staging(const ConvProblem& conv);

    int chunk_values;  ///< 8 halves or 4 floats.
    /// With four channels or fewer, a chunk of halves holds a pixel and its right-hand neighbour.
    bool pairs_pixels;
    int pixel_chunks;
    int height;
    int width;
    int taps_across;
    int depth;  ///< Of a sum, in chunks.
    int steps;
    std::int64_t input_chunks;
};

/// Packs the weights as [output][steps * kStep] chunks, from [output][depth], or from
/// [depth][output] if `is_transposed`.
Packing staged_weights(const ConvProblem& conv, bool is_transposed);

/// Writes the input to the start of the workspace as [image][height][width][pixel_chunks] chunks.
void stage_input(const ConvProblem& conv, const Buffers& buffers);

}  // namespace convscope::kernels::cuda
