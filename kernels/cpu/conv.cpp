// Convolution, mostly as filters [outputs x depth] times patches [depth x pixels].
//   direct         no matrices; each weight times a shifted plane
//   depthwise      see depthwise.cpp
//   im2col + GEMM  oneDNN's product, for a band of rows at a time, whose patches fit the cache
//   panels         patches go straight into the product's panels; see panels.cpp
//   reduction      over one pixel, a dot product for each output
//   Winograd       a quarter of the products; see winograd.cpp
// The backward pass multiplies the transposed filters by the gradient, and then applies col2im.
#include <algorithm>
#include <utility>

#include "kernels/common/scalar.hpp"
#include "kernels/cpu/depthwise.hpp"
#include "kernels/cpu/epilogue.hpp"
#include "kernels/cpu/im2col.hpp"
#include "kernels/cpu/matmul.hpp"
#include "kernels/cpu/microkernel.hpp"
#include "kernels/cpu/panels.hpp"
#include "kernels/cpu/runs.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"
#include "kernels/cpu/winograd.hpp"

namespace convscope::kernels::cpu {
namespace {

constexpr std::int64_t kBandFloats = 2 << 20;
// Fewer would leave most lanes of a vector idle.
constexpr int kFewestPixels = 4;
constexpr int kTermsBetweenChecks = 64;

int rows_per_band(const ConvProblem& conv) {
    const std::int64_t row_floats = std::int64_t{conv.depth()} * conv.x.output;
    return static_cast<int>(std::clamp<std::int64_t>(kBandFloats / row_floats, 1, conv.y.output));
}

CONVSCOPE_VECTORISED void add_bias(float* values, int count, float bias) {
    for (int i = 0; i < count; ++i) values[i] += bias;
}

/// If both axes are pointwise, the input already is the im2col matrix.
bool is_pointwise(const Axis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.input == axis.output;
}

void convolve_band(const ConvProblem& conv, const Buffers& buffers, int image, int group,
                   Band band) {
    const int depth = conv.depth();
    const int channels = conv.group_outputs();
    const int pixels = band.rows * conv.x.output;
    const float* input =
        buffers.input + (image * conv.in_channels + group * conv.group_inputs()) * conv.in_plane();
    MatrixView<const float> patches{input + band.first_row * conv.x.input, conv.in_plane()};
    if (!is_pointwise(conv.y) || !is_pointwise(conv.x)) {
        patches = {buffers.workspace, pixels};
#pragma omp parallel for if (std::int64_t{depth} * pixels > kWorthThreads)
        for (int k = 0; k < depth; ++k) {
            im2col_tap(conv, input + k / conv.taps() * conv.in_plane(), k % conv.taps(), band,
                       buffers.workspace + std::int64_t{k} * pixels);
        }
    }

    const int first_channel = group * channels;
    const int first_output = (image * conv.out_channels + first_channel) * conv.out_plane() +
                             band.first_row * conv.x.output;
    matmul(channels, pixels, depth, {buffers.weights + first_channel * depth, depth}, patches,
           {buffers.output + first_output, conv.out_plane()});

#pragma omp parallel for if (channels * pixels > kWorthThreads)
    for (int channel = 0; channel < channels; ++channel) {
        const int first = first_output + channel * conv.out_plane();
        if (buffers.bias)
            add_bias(buffers.output + first, pixels, buffers.bias[first_channel + channel]);
        finish(buffers, first, pixels);
    }
}

void carry_band_back(const ConvProblem& conv, const Buffers& buffers, int image, int group,
                     Band band) {
    const int depth = conv.depth();
    const int pixels = band.rows * conv.x.output;
    const int first_channel = group * conv.group_outputs();
    const float* gradient = buffers.input +
                            (image * conv.out_channels + first_channel) * conv.out_plane() +
                            band.first_row * conv.x.output;
    matmul(depth, pixels, conv.group_outputs(),
           {buffers.weights + first_channel * depth, depth, true}, {gradient, conv.out_plane()},
           {buffers.workspace, pixels});

    float* planes =
        buffers.output + (image * conv.in_channels + group * conv.group_inputs()) * conv.in_plane();
#pragma omp parallel for if (std::int64_t{depth} * pixels > kWorthThreads)
    for (int channel = 0; channel < conv.group_inputs(); ++channel) {
        float* plane = planes + channel * conv.in_plane();
        if (band.first_row == 0) std::fill_n(plane, conv.in_plane(), 0.0F);
        for (int tap = 0; tap < conv.taps(); ++tap) {
            col2im_tap(conv, buffers.workspace + std::int64_t{channel * conv.taps() + tap} * pixels,
                       tap, band, plane);
        }
    }
}

std::int64_t band_floats(const ConvProblem& conv) {
    return std::int64_t{conv.depth()} * rows_per_band(conv) * conv.x.output;
}

void for_each_band(const ConvProblem& conv, const Buffers& buffers, decltype(convolve_band) work) {
    const int rows = rows_per_band(conv);
    for (int image = 0; image < conv.batch; ++image) {
        for (int group = 0; group < conv.groups; ++group) {
            for (int row = 0; row < conv.y.output; row += rows) {
                if (buffers.is_interrupted()) return;
                work(conv, buffers, image, group, {row, std::min(rows, conv.y.output - row)});
            }
        }
    }
}

void convolve_directly(const ConvProblem& conv, const Buffers& buffers) {
#pragma omp parallel for if (conv.output_count() > kWorthThreads)
    for (int plane = 0; plane < conv.batch * conv.out_channels; ++plane) {
        const int channel = plane % conv.out_channels;
        float* output = buffers.output + plane * conv.out_plane();
        std::fill_n(output, conv.out_plane(), buffers.bias ? buffers.bias[channel] : 0.0F);
        for (int k = 0; k < conv.depth(); ++k) {
            if (k % kTermsBetweenChecks == 0 && buffers.is_interrupted()) break;
            const float* input =
                buffers.input +
                (plane / conv.group_outputs() * conv.group_inputs() + k / conv.taps()) *
                    conv.in_plane();
            const float weight = buffers.weights[channel * conv.depth() + k];
            const int shift = conv.x.source(0, k % conv.x.kernel);
            const auto [begin, end] = outputs_inside(conv.x, shift);
            for (int y = 0; y < conv.y.output; ++y) {
                const int row = conv.y.source(y, k % conv.taps() / conv.x.kernel);
                for (int x = begin; x < end && conv.y.contains(row); ++x) {
                    output[y * conv.x.output + x] +=
                        weight * input[row * conv.x.input + shift + x * conv.x.stride];
                }
            }
        }
        finish(buffers, plane * conv.out_plane(), conv.out_plane());
    }
}

/// Over one pixel, as in squeeze-and-excite, the time goes on reading the weights.
void convolve_pixel(const ConvProblem& conv, const Buffers& buffers) {
    const int depth = conv.in_channels;
#pragma omp parallel for if (std::int64_t{conv.output_count()} * depth > kWorthThreads)
    for (int index = 0; index < conv.output_count(); ++index) {
        const int channel = index % conv.out_channels;
        buffers.output[index] = (buffers.bias ? buffers.bias[channel] : 0.0F) +
                                dot(buffers.input + index / conv.out_channels * depth,
                                    buffers.weights + channel * depth, depth);
    }
    finish(buffers, 0, conv.output_count());
}

void convolve_by_panels(const ConvProblem& conv, const Buffers& buffers) {
    const bool is_matrix = is_pointwise(conv.y) && is_pointwise(conv.x);
    const auto patches = [&](int product, Stretch part, float* to) {
        const int plane = product * conv.group_inputs() + part.row / conv.taps();
        im2col_stretch(conv, buffers.input + plane * conv.in_plane(), part.row % conv.taps(),
                       part.first, part.count, to);
    };
    multiply_by_panels({.count = conv.batch * conv.groups,
                        .rows = conv.group_outputs(),
                        .depth = conv.depth(),
                        .columns = conv.out_plane(),
                        .left = buffers.weights,
                        .left_count = conv.groups,
                        .row_bias = buffers.bias,
                        .right = is_matrix ? buffers.input : nullptr,
                        .gather = patches},
                       buffers);
}

}  // namespace

KernelVariants variants_for(const ConvProblem& conv) {
    KernelVariants variants = only(
        "direct", "Adds each weight times a shifted plane to the output.", convolve_directly, conv);
    if (suits_depthwise(conv)) {
        variants.push_back(only("depthwise",
                                "Adds shifted copies of each plane with vector instructions.",
                                convolve_depthwise, conv)[0]);
        return with_epilogues(variants);
    }
    variants.push_back(
        {.name = "im2col + GEMM",
         .summary = "Copies the input's patches into a matrix, and multiplies it by the filters.",
         .run = [conv](const Buffers& buffers) { for_each_band(conv, buffers, convolve_band); },
         .workspace_floats = band_floats(conv)});
    if (vector_lanes() > 0 && conv.out_plane() >= kFewestPixels && conv.depth() > 0) {
        variants.push_back(only("panels",
                                "Packs patches into panels that stay in the cache, and finishes "
                                "each result while it is still there.",
                                convolve_by_panels, conv)[0]);
    }
    if (is_one_pixel(conv)) {
        variants.push_back(only(
            "reduction", "The lanes of a vector share each filter, and are added up at its end.",
            convolve_pixel, conv)[0]);
    }
    if (suits_winograd(conv)) variants.push_back(winograd_variant(conv, variants.back().run));
    return with_epilogues(variants);
}

KernelVariants backward_variants_for(const ConvProblem& conv) {
    if (suits_depthwise(conv)) {
        return only("depthwise", "Adds shifted copies of each gradient with vector instructions.",
                    carry_depthwise_back, conv);
    }
    return {
        {.name = "GEMM + col2im",
         .summary = "Multiplies by the transposed filters, then adds up the overlapping patches.",
         .run = [conv](const Buffers& buffers) { for_each_band(conv, buffers, carry_band_back); },
         .workspace_floats = band_floats(conv)}};
}

}  // namespace convscope::kernels::cpu
