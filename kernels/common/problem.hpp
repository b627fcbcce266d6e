// The sizes of each operator's work. Tensors are dense, and float32 in NCHW order unless a kernel
// is given another form (epilogue.hpp).
// Every tensor has fewer than 2^31 values, so an int can index it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <variant>
#include <vector>

#include "kernels/common/indexing.hpp"

namespace convscope::kernels {

/// Half lets a kernel round the operands of its products to fp16. Sums stay float32.
enum class Precision : std::uint8_t { Full, Half };

/// out[n,o,y,x] = bias[o] + sum(i,ky,kx) in[n, group(o) + i, source(y,ky), source(x,kx)] *
/// weights[o,i,ky,kx]
struct ConvProblem {
    int batch = 1;
    int in_channels = 1;
    int out_channels = 1;
    int groups = 1;
    Axis y;
    Axis x;
    Precision precision = Precision::Full;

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

/// Whether the convolution is a dense layer, with its weights as [output][input].
constexpr bool is_one_pixel(const ConvProblem& conv) {
    return conv.groups == 1 && conv.taps() == 1 && conv.in_plane() == 1 && conv.out_plane() == 1 &&
           conv.y.pad == 0 && conv.x.pad == 0;
}

/// A transposed convolution: the backward pass of the convolution `mirror`, with its weights, plus
/// a bias. The input has the shape of the mirror's output.
struct TransposedConvProblem {
    ConvProblem mirror;

    constexpr int output_count() const { return mirror.input_count(); }
};

/// A convolution of [n,c,z,y,x] with weights [o,i,kz,ky,kx], or with `is_transposed` its transpose.
/// `planar` has all sizes but those along z.
struct VolumeConvProblem {
    ConvProblem planar;
    Axis z;
    bool is_transposed = false;

    /// The 2-D convolution that gives `count` slices, each from its z.kernel input slices.
    constexpr ConvProblem slices(int count) const {
        ConvProblem conv = planar;
        conv.batch = count;
        conv.in_channels *= z.kernel;
        return conv;
    }
    constexpr int output_count() const {
        return is_transposed ? planar.input_count() * z.input : planar.output_count() * z.output;
    }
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
    Precision precision = Precision::Full;

    constexpr int output_count() const { return batch * outputs; }
};

/// out[p,y,x] = max(ky,kx) in[p, source(y,ky), source(x,kx)], padding left out
struct MaxPoolProblem {
    int planes = 1;
    Axis y;
    Axis x;
    /// The pool can return the argmax instead: an index into the item's `planes_per_item` planes.
    enum class Result : std::uint8_t { Value, IndexByRows, IndexByColumns } result = Result::Value;
    int planes_per_item = 1;

    constexpr int input_count() const { return planes * y.input * x.input; }
    constexpr int output_count() const { return planes * y.output * x.output; }
};

/// Local contrast normalisation (LCN): out = in / max(1, s), where s is the population standard
/// deviation of the zero-padded 3x3 window.
struct LcnProblem {
    int planes = 1;
    int height = 1;
    int width = 1;

    constexpr int output_count() const { return planes * height * width; }
};

/// A fused max pool and LCN, which write `output` and `fused`. It has no backward pass.
struct PoolLcnProblem {
    MaxPoolProblem pool;

    constexpr LcnProblem lcn() const { return {pool.planes, pool.y.output, pool.x.output}; }
};

/// Which gradients a ReLU lets through in the backward pass.
enum class Gate : std::uint8_t {
    Active,             ///< Where the forward input was positive: the true gradient.
    Positive,           ///< Positive gradients, whatever the input was: the deconvnet.
    ActiveAndPositive,  ///< Where both are positive: guided backpropagation.
    Open,               ///< Every gradient.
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
    bool is_log = false;  ///< Computes log-softmax instead.

    constexpr int rows() const { return outer * inner; }
    constexpr int row_start(int row) const { return row / inner * classes * inner + row % inner; }
    constexpr int output_count() const { return outer * classes * inner; }
};

enum class Function : std::uint8_t {
    Abs,
    Acos,
    Asin,
    Atan,
    Ceil,
    Celu,
    Clip,  ///< To `low`..`high`.
    Cos,
    Elu,  ///< Scaled by `beta`, which gives SELU.
    Erf,
    Exp,
    Floor,
    Gelu,
    GeluTanh,
    HardSigmoid,
    HardSwish,
    IsNan,
    LeakyRelu,
    Linear,  ///< alpha * (x - beta)
    Log,
    Mish,
    Quantise,  ///< clip(round(x / alpha) + beta), with a straight-through gradient.
    Reciprocal,
    Round,
    RoundToHalf,  ///< Rounds to the nearest float16, with a straight-through gradient.
    ScaledTanh,   ///< alpha * tanh(beta * x)
    Sigmoid,
    Sign,
    Sin,
    Softplus,
    Softsign,
    Sqrt,
    Swish,
    Tan,
    Tanh,
    ThresholdedRelu,
    Truncate,
    Whole,  ///< Truncates. From 2^24 on, where float32 skips integers, it gives NaN.
    Wrap,   ///< Truncates, and wraps into [low, high) as integer overflow does.
};

/// An elementwise function of one value. Unless noted above, `alpha` and `beta` are ONNX's.
struct UnaryOp {
    Function function = Function::Linear;
    float alpha = 1;
    float beta = 0;
    float low = 0;
    float high = 0;
};

/// out = unary_op(in). The backward pass applies the derivative only for the Active gates.
struct UnaryProblem {
    int count = 1;
    UnaryOp unary_op;
    Gate gate = Gate::Active;

    constexpr int output_count() const { return count; }
};

enum class Arithmetic : std::uint8_t {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Max,
    Min,
    PRelu,
    Mod,     ///< The remainder with the sign of b.
    FMod,    ///< With the sign of a.
    KeepIf,  ///< b != 0 ? a : 0
    KeepUnless,
    // The comparisons give 0 or 1.
    Equal,
    Less,
    LessOrEqual,
};

constexpr bool is_comparison(Arithmetic arithmetic) {
    return arithmetic >= Arithmetic::Equal;
}

/// out[i] = arithmetic(a[indexers[0].offset(i)], b[indexers[1].offset(i)])
///
/// The indexers have the same sizes. Each reads its operand in order, with broadcasting.
struct BinaryProblem {
    Arithmetic arithmetic = Arithmetic::Add;
    std::array<StridedIndex, 2> indexers;

    constexpr int output_count() const { return indexers[0].count(); }
};

/// out[a,c,b] = in[a,c,b] * weights[c] + bias[c]
struct ScaleProblem {
    Rows rows;

    constexpr int output_count() const { return rows.count(); }
};

enum class Reduction : std::uint8_t {
    Sum,
    Mean,
    Max,
    Min,
    Product,
    L1,
    L2,
    SumSquare,
    LogSum,
    LogSumExp,
    // The remaining reductions give an index into the row, and have no gradient.
    FirstArgMax,
    FirstArgMin,
    LastArgMax,
    LastArgMin,
};

constexpr bool gives_index(Reduction reduction) {
    return reduction >= Reduction::FirstArgMax;
}

/// out[a,b] = reduction(k) in[a,k,b]
struct ReduceProblem {
    Rows rows;
    Reduction reduction = Reduction::Mean;
    int channels = 1;  ///< Of an item, if each row is one of its feature maps.

    constexpr int output_count() const { return rows.rows(); }
};

/// out = (in - its row's mean) / sqrt(its row's variance + epsilon) * weights[g] + bias[g]
///
/// This is layer, group and instance norm. For value k of a row at outer index a,
/// g = a % groups * gains_per_row() + k / values_per_gain.
struct NormaliseProblem {
    Rows rows;
    float epsilon = 1e-5F;
    int values_per_gain = 1;
    int groups = 1;

    constexpr int gains_per_row() const { return rows.length / values_per_gain; }
    constexpr int first_gain(int row) const { return row / rows.inner % groups * gains_per_row(); }
    constexpr int output_count() const { return rows.count(); }
};

/// out[a,c,b] = in[a,c,b] / (bias + alpha / size * sum(k: `size` channels about c)
/// in[a,k,b]^2)^beta
struct LrnProblem {
    Rows rows;
    int size = 1;
    float alpha = 1e-4F;
    float beta = 0.75F;
    float bias = 1;

    constexpr int before() const { return (size - 1) / 2; }
    constexpr int after() const { return size / 2; }
    constexpr int channel_of(int index) const { return index / rows.inner % rows.length; }
    constexpr bool has_channel(int channel) const { return channel >= 0 && channel < rows.length; }
    constexpr int output_count() const { return rows.count(); }
};

/// out[i] = in[strided.offset(i)], where `strided` visits each input value once
struct PermuteProblem {
    StridedIndex strided;

    constexpr int output_count() const { return strided.count(); }
};

/// Applies each AxisMap in turn to each of `batch` items. An output without taps is `fill`. This is
/// average pooling, resizing, padding, slicing, tiling and gathering.
struct ResampleProblem {
    int batch = 1;
    std::shared_ptr<const std::vector<AxisMap>> maps;
    float fill = 0;

    int input_count() const { return batch * maps->front().input.count(); }
    int output_count() const { return batch * maps->back().output().count(); }
};

/// Concatenates operands of shape [runs, length] along their second axis.
struct ConcatProblem {
    struct Part {
        int length = 0;
        int runs = 1;  ///< A constant has fewer than the output, and is repeated.
    };

    int runs = 1;
    std::vector<Part> parts;

    int start_of(int part) const;
    int width() const { return start_of(static_cast<int>(parts.size())); }
    int output_count() const { return runs * width(); }
};

/// out[m] = left[m % stored[0]] * right[m % stored[1]], each [rows x depth] * [depth x columns]
///
/// Only an operand that stores all `count` matrices has a gradient.
struct ProductProblem {
    int count = 1;
    int rows = 1;
    int depth = 1;
    int columns = 1;
    std::array<int, 2> stored{1, 1};

    constexpr int matrix_size(int operand) const { return depth * (operand == 0 ? rows : columns); }
    constexpr int operand_count(int operand) const {
        return stored[operand] * matrix_size(operand);
    }
    constexpr int output_count() const { return count * rows * columns; }
};

/// Indices into the rows of a tensor, `count` for each row. A negative one counts from the end.
struct Picks {
    Rows rows;  ///< Of the tensor that is indexed.
    int count = 1;
    StridedIndex indices;  ///< From a place in [outer][count][inner] to its index's place.
    int stored = 1;        ///< The first operand's outer size. A constant's is less, and repeats.

    constexpr Rows picked() const { return {rows.outer, count, rows.inner}; }
};

/// out[a,j,b] = in[a,index[a,j,b],b], or NaN for an index that is out of range
struct GatherProblem {
    Picks picks;

    constexpr int output_count() const { return picks.picked().count(); }
};

/// out[a,k,b] = combine(j: index[a,j,b] = k) in[a,j,b]. With no such j it is the identity of the
/// combination, or 0 for `Last`. An index that is out of range makes its whole row NaN.
struct ScatterProblem {
    Picks picks;
    enum class Combine : std::uint8_t { Last, Add, Mul, Max, Min } combine = Combine::Last;

    constexpr int output_count() const { return picks.rows.count(); }
};

/// out[a,j,b] = the index of its row's j-th largest value, or smallest. Ties go to the lower index,
/// and NaN is larger than any number. It has no gradient.
struct TopKProblem {
    Rows rows;
    int k = 1;
    bool is_largest = true;

    constexpr Rows picked() const { return {rows.outer, k, rows.inner}; }
    constexpr int output_count() const { return picked().count(); }
};

/// out = in. Its epilogue does the work: a run of elementwise layers. It has no backward pass.
struct ChainProblem {
    Rows maps;

    constexpr int output_count() const { return maps.count(); }
};

/// out[m] = softmax(scale * q[m] * transpose(k[m])) * v[m], along rows. It has no backward pass.
struct AttentionProblem {
    /// Row i of matrix m starts at first + matrices.offset(m) + i * pitch, in a tensor of `size`
    /// values. All of these are multiples of eight.
    struct Matrices {
        StridedIndex matrices;
        int first = 0;
        int pitch = 0;
        int size = 0;

        constexpr int row_start(int matrix, int row) const {
            return first + matrices.offset(matrix) + row * pitch;
        }
    };

    int count = 1;
    int queries = 1;
    int keys = 1;
    int depth = 1;  ///< Of a query or a key.
    int width = 1;  ///< Of a value.
    float scale = 1;
    std::array<Matrices, 3> operands;  ///< q, k and v.
    Matrices output;
    Precision precision = Precision::Full;

    constexpr int output_count() const { return output.size; }
};

using Problem =
    std::variant<ConvProblem, TransposedConvProblem, DenseProblem, MaxPoolProblem, LcnProblem,
                 ReluProblem, SoftmaxProblem, UnaryProblem, BinaryProblem, ScaleProblem,
                 ReduceProblem, NormaliseProblem, LrnProblem, PermuteProblem, ResampleProblem,
                 ConcatProblem, ProductProblem, VolumeConvProblem, GatherProblem, ScatterProblem,
                 TopKProblem, PoolLcnProblem, ChainProblem, AttentionProblem>;

/// A problem that only a plan makes, of several layers. No node of a graph is lowered to one.
template <class TypedProblem>
concept FusedProblem =
    std::is_same_v<TypedProblem, PoolLcnProblem> || std::is_same_v<TypedProblem, ChainProblem> ||
    std::is_same_v<TypedProblem, AttentionProblem>;

/// The values that a problem reads and writes, and its FLOPs, counting any zeros that are skipped.
struct Footprint {
    std::int64_t inputs = 0;
    std::int64_t weights = 0;
    std::int64_t biases = 0;
    std::int64_t outputs = 0;
    std::int64_t operations = 0;  ///< A multiply-add counts as two.
};

Footprint footprint(const Problem& problem);

/// An operand, and the result, as [items][channels][plane]. A problem that knows of no channels
/// gives one long plane.
Rows input_maps(const Problem& problem, int operand = 0);
Rows output_maps(const Problem& problem);

}  // namespace convscope::kernels
