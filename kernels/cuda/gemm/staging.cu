#include <algorithm>

#include <cuda_fp16.h>

#include "kernels/cuda/gemm/staging.hpp"
#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kPairedChannels = 4;

struct Places {
    Divisor by_width;
    Divisor by_plane;
    Divisor by_pairs;
    int count;
};

// Neighbouring threads take two chunks of a pixel, then go along the row: reads are runs of 16
// floats, and each write fills a 32-byte sector.
template <int kValues>
__global__ void __launch_bounds__(kBlock)
    stage_chunks(ConvProblem conv, Staging staging, Places places, Buffers buffers) {
    const int index = thread_index();
    const int side_by_side = staging.pixel_chunks == 1 ? 0 : 1;
    const int layer = places.by_plane.divide(index >> side_by_side);
    const int place = (index >> side_by_side) - layer * staging.height * staging.width;
    const int image = places.by_pairs.divide(layer);
    const int chunk =
        (layer << side_by_side) - image * staging.pixel_chunks + (index & side_by_side);
    const int y = places.by_width.divide(place);
    const int row = y - conv.y.pad;
    const int left = place - y * staging.width - conv.x.pad;
    await_inputs();
    if (index >= places.count) return;

    float values[kValues];
#pragma unroll
    for (int i = 0; i < kValues; ++i) {
        const int channel = staging.pairs_pixels ? i % kPairedChannels : chunk * kValues + i;
        const int column = left + (staging.pairs_pixels ? i / kPairedChannels : 0);
        const bool inside =
            channel < conv.in_channels && conv.y.contains(row) && conv.x.contains(column);
        values[i] =
            inside ? buffers.input[((image * conv.in_channels + channel) * conv.y.input + row) *
                                       conv.x.input +
                                   column]
                   : 0.0F;
    }
    unsigned words[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        if constexpr (kValues == 4) {
            words[i] = __float_as_uint(values[i]);
        } else {
            const __half2 two = __floats2half2_rn(values[2 * i], values[2 * i + 1]);
            words[i] = *reinterpret_cast<const unsigned*>(&two);
        }
    }
    const int pixel = image * staging.height * staging.width + place;
    reinterpret_cast<uint4*>(buffers.workspace)[pixel * staging.pixel_chunks + chunk] = {
        words[0], words[1], words[2], words[3]};
}

int extent_of(const Axis& axis) {
    return axis.source(axis.output - 1, axis.kernel - 1) + axis.pad + 1;
}

struct StagedWeights {
    int outputs;
    int channels;
    int height;  ///< Of a filter.
    int width;
    int output_step;  ///< In the stored weights.
    int term_step;
    int chunk_values;
    int row_chunks;  ///< For one output.
    int x_step;      ///< In staged values, from one tap to the next.
    int y_step;

    template <class Value>
    void arrange(const float* weights, Value* staged) const {
        const std::size_t row = std::size_t{1} * row_chunks * chunk_values;
        const int taps = height * width;
        // A few rows at a time, so that transposed weights are read in whole cache lines.
        constexpr int kRowsAtOnce = 16;
        for (int first = 0; first < outputs; first += kRowsAtOnce) {
            for (int k = 0; k < channels * taps; ++k) {
                const int place = k % taps / width * y_step + k % width * x_step + k / taps;
                for (int out = first; out < std::min(first + kRowsAtOnce, outputs); ++out)
                    staged[out * row + place] = Value(weights[out * output_step + k * term_step]);
            }
        }
    }

    std::vector<float> operator()(const float* weights) const {
        std::vector<float> staged(std::size_t{4} * outputs * row_chunks);
        if (chunk_values == 8) {
            arrange(weights, reinterpret_cast<__half*>(staged.data()));
        } else {
            arrange(weights, staged.data());
        }
        return staged;
    }
};

}  // namespace

Staging::Staging(const ConvProblem& conv)
    : chunk_values(conv.precision == Precision::Half ? 8 : 4),
      pairs_pixels(chunk_values == 8 && conv.in_channels <= kPairedChannels &&
                   conv.x.dilation == 1),
      pixel_chunks(
          conv.in_channels <= chunk_values ? 1 : 2 * divide_up(conv.in_channels, 2 * chunk_values)),
      height(extent_of(conv.y)),
      width(extent_of(conv.x)),
      taps_across(pairs_pixels ? divide_up(conv.x.kernel, 2) : conv.x.kernel),
      depth(conv.y.kernel * taps_across * pixel_chunks),
      steps(divide_up(depth, kStep)),
      input_chunks(std::int64_t{conv.batch} * height * width * pixel_chunks) {}

Packing staged_weights(const ConvProblem& conv, bool is_transposed) {
    const Staging staging(conv);
    const int pixel_values = staging.pixel_chunks * staging.chunk_values;
    return Packing(StagedWeights{.outputs = conv.out_channels,
                                 .channels = conv.in_channels,
                                 .height = conv.y.kernel,
                                 .width = conv.x.kernel,
                                 .output_step = is_transposed ? 1 : conv.depth(),
                                 .term_step = is_transposed ? conv.out_channels : 1,
                                 .chunk_values = staging.chunk_values,
                                 .row_chunks = staging.steps * Staging::kStep,
                                 .x_step = staging.pairs_pixels ? kPairedChannels : pixel_values,
                                 .y_step = staging.taps_across * pixel_values});
}

void stage_input(const ConvProblem& conv, const Buffers& buffers) {
    const Staging staging(conv);
    const Places places{Divisor(staging.width), Divisor(staging.height * staging.width),
                        Divisor(divide_up(staging.pixel_chunks, 2)),
                        static_cast<int>(staging.input_chunks)};
    launch(conv.precision == Precision::Half ? stage_chunks<8> : stage_chunks<4>,
           divide_up(places.count, kBlock), kBlock, buffers.stream, conv, staging, places, buffers);
}

}  // namespace convscope::kernels::cuda
