// The sizes of each operator's work. Tensors are float32, dense, and in NCHW order.
// Every tensor has fewer than 2^31 values, so an int can index it.
#pragma once

#include <cstdint>
#include <variant>

namespace convscope::kernels {

/// A window that slides along one axis.
struct Axis {
    int input = 1;
    int output = 1;
    int kernel = 1;
    int stride = 1;
    int pad = 0;  ///< Before the first value; the padding after it follows from `output`.
    int dilation = 1;

    /// The input position that tap `tap` reads for output `position`. May lie in the padding.
    constexpr int source(int position, int tap) const {
        return position * stride - pad + tap * dilation;
    }
    constexpr bool contains(int position) const { return position >= 0 && position < input; }

    /// The reverse of `source`: the output whose tap `tap` reads `position`, or -1 if none does.
    constexpr int reader(int position, int tap) const {
        const int start = position + pad - tap * dilation;
        return start >= 0 && start % stride == 0 && start / stride < output ? start / stride : -1;
    }
};

/// out[n,o,y,x] = bias[o] + sum(i,ky,kx) in[n, group(o) + i, source(y,ky), source(x,kx)] *
/// weights[o,i,ky,kx]
struct ConvProblem {
    int batch = 1;
    int in_channels = 1;
    int out_channels = 1;
    int groups = 1;
    Axis y;
    Axis x;

    constexpr int group_inputs() const { return in_channels / groups; }
    constexpr int group_outputs() const { return out_channels / groups; }
    constexpr int taps() const { return y.kernel * x.kernel; }
    /// The number of products in one output value.
    constexpr int depth() const { return group_inputs() * taps(); }
    constexpr int in_plane() const { return y.input * x.input; }
    constexpr int out_plane() const { return y.output * x.output; }
    constexpr int input_count() const { return batch * in_channels * in_plane(); }
    constexpr int output_count() const { return batch * out_channels * out_plane(); }
};

/// out[n,o] = bias[o] + sum(i) in[n,i] * weights[i,o]
///
/// An input's weights lie together, so an input of zero lets a whole row go unread.
struct DenseProblem {
    int batch = 1;
    int inputs = 1;
    int outputs = 1;
    /// Zero times NaN or infinity is NaN: only finite weights may be skipped.
    bool finite_weights = true;

    constexpr int output_count() const { return batch * outputs; }
};

/// out[p,y,x] = max(ky,kx) in[p, source(y,ky), source(x,kx)], padding left out
struct MaxPoolProblem {
    int planes = 1;
    Axis y;
    Axis x;

    constexpr int input_count() const { return planes * y.input * x.input; }
    constexpr int output_count() const { return planes * y.output * x.output; }
};

/// out = in / max(1, s), with s the population deviation of the zero-padded 3x3 window
struct LcnProblem {
    int planes = 1;
    int height = 1;
    int width = 1;

    constexpr int output_count() const { return planes * height * width; }
};

/// What a ReLU lets through on the way back.
enum class Gate : std::uint8_t {
    Active,             ///< Where its input was positive: the true gradient.
    Positive,           ///< Positive signals, whatever its input was: the deconvnet.
    ActiveAndPositive,  ///< Both: guided backpropagation.
    Open,               ///< Everything.
};

/// out = max(0, in)
struct ReluProblem {
    int count = 1;
    Gate gate = Gate::Active;

    constexpr int output_count() const { return count; }
};

/// out[a,c,b] = exp(in[a,c,b]) / sum(k) exp(in[a,k,b])
struct SoftmaxProblem {
    int outer = 1;
    int classes = 1;
    int inner = 1;

    constexpr int rows() const { return outer * inner; }
    constexpr int row_start(int row) const { return row / inner * classes * inner + row % inner; }
    constexpr int output_count() const { return outer * classes * inner; }
};

using Problem = std::variant<ConvProblem, DenseProblem, MaxPoolProblem, LcnProblem, ReluProblem,
                             SoftmaxProblem>;

/// What a problem reads, writes and computes, with no credit taken for skipped zeros.
struct Footprint {
    std::int64_t inputs = 0;
    std::int64_t weights = 0;
    std::int64_t biases = 0;
    std::int64_t outputs = 0;
    std::int64_t operations = 0;  ///< A multiply-add counts as two.
};

Footprint footprint(const Problem& problem);

}  // namespace convscope::kernels
