#include <algorithm>

#include "kernels/cuda/gemm/operands.hpp"
#include "kernels/cuda/runtime/octets.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kThinChannels = 4;

struct Padded {
    int height;
    int width;
    Divisor by_height;
    Divisor by_width;
    bool pairs_pixels;
};

template <int kValues>
__global__ void __launch_bounds__(kBlock)
    stage_pixels(ConvProblem conv, Padded padded, Buffers buffers) {
    const int index = thread_index();
    const int line = padded.by_width.divide(index);
    const int image = padded.by_height.divide(line);
    const int row = line - image * padded.height - conv.y.pad;
    const int left = index - line * padded.width - conv.x.pad;
    await_inputs();
    if (image >= conv.batch) return;

    float values[kValues];
#pragma unroll
    for (int i = 0; i < kValues; ++i) {
        const int channel = padded.pairs_pixels ? i % kThinChannels : i;
        const int column = left + (padded.pairs_pixels ? i / kThinChannels : 0);
        const bool inside =
            channel < conv.in_channels && conv.y.contains(row) && conv.x.contains(column);
        values[i] =
            inside ? buffers.input[((image * conv.in_channels + channel) * conv.y.input + row) *
                                       conv.x.input +
                                   column]
                   : 0.0F;
    }
    float4* to = reinterpret_cast<float4*>(buffers.workspace) + index;
    if constexpr (kValues == kOctet) {
        store_octet(reinterpret_cast<__half*>(to), values);
    } else {
        *to = {values[0], values[1], values[2], values[3]};
    }
}

struct TiledWeights {
    int outputs;
    int group_outputs;
    int group_inputs;
    int height;  ///< Of a filter.
    int width;
    int is_transposed;
    int tile_channels;  ///< Zero without groups, where every tile reads the same inputs.
    int chunk_values;
    int row_chunks;  ///< For one output.
    int run_values;
    int run_step;  ///< These three are in packed values.
    int x_step;
    int y_step;

    /// The place, among its tile's inputs, of the first input of this output's group.
    int first_input(int out) const {
        if (tile_channels == 0) return 0;
        const int tile_input = out / tile_channels * tile_channels / group_outputs * group_inputs;
        return out / group_outputs * group_inputs - tile_input / chunk_values * chunk_values;
    }

    template <class Value>
    void arrange(const float* weights, Value* packed) const {
        const std::size_t row = std::size_t{1} * row_chunks * chunk_values;
        const int taps = height * width;
        const int depth = group_inputs * taps;
        const int output_step = is_transposed ? 1 : depth;
        const int term_step = is_transposed ? outputs : 1;
        // A few rows at a time, so that transposed weights are read in whole cache lines.
        const int at_once = tile_channels == 0 ? 16 : 1;
        for (int first = 0; first < outputs; first += at_once) {
            const int shift = first_input(first);
            for (int k = 0; k < depth; ++k) {
                const int in = shift + k / taps;
                const int place = in / run_values * run_step + k % taps / width * y_step +
                                  k % width * x_step + in % run_values;
                for (int out = first; out < std::min(first + at_once, outputs); ++out)
                    packed[out * row + place] = Value(weights[out * output_step + k * term_step]);
            }
        }
    }

    std::vector<float> operator()(const float* weights) const {
        std::vector<float> packed(std::size_t{4} * outputs * row_chunks);
        if (chunk_values == kOctet) {
            arrange(weights, reinterpret_cast<__half*>(packed.data()));
        } else {
            arrange(weights, packed.data());
        }
        return packed;
    }
};

}  // namespace

Packing tiled_weights(const ConvProblem& conv, const TileShape& shape, bool is_transposed) {
    const Terms terms(conv, shape);
    const int run_values = terms.run_chunks * terms.chunk_values;
    return Packing(TiledWeights{.outputs = conv.out_channels,
                                .group_outputs = conv.group_outputs(),
                                .group_inputs = conv.group_inputs(),
                                .height = conv.y.kernel,
                                .width = conv.x.kernel,
                                .is_transposed = is_transposed,
                                .tile_channels = conv.groups > 1 ? shape.channels : 0,
                                .chunk_values = terms.chunk_values,
                                .row_chunks = terms.steps * TileShape::kStep,
                                .run_values = run_values,
                                .run_step = terms.taps * run_values,
                                .x_step = terms.pairs_pixels ? kThinChannels : run_values,
                                .y_step = terms.taps_across * run_values});
}

void stage_thin_input(const ConvProblem& conv, const Terms& terms, const Buffers& buffers) {
    const int height = padded_extent(conv.y);
    const int width = padded_extent(conv.x);
    launch(terms.chunk_values == kOctet ? stage_pixels<kOctet> : stage_pixels<4>,
           divide_up(conv.batch * height * width, kBlock), kBlock, buffers.stream, conv,
           Padded{height, width, Divisor(height), Divisor(width), terms.pairs_pixels}, buffers);
}

}  // namespace convscope::kernels::cuda
