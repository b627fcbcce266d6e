// An epilogue: the elementwise layers that a kernel applies to each result while it is still in a
// register or in the cache, and the places where it stores them.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "kernels/common/problem.hpp"

namespace convscope::kernels {

/// NHWC pads each pixel with zeros to a multiple of this many channels: an octet.
constexpr int kOctet = 8;

constexpr int padded_channels(int channels) {
    return divide_up(channels, kOctet) * kOctet;
}

/// The values in the NHWC form of [items][channels][plane].
constexpr std::int64_t nhwc_count(const Rows& maps) {
    return std::int64_t{maps.rows()} * padded_channels(maps.length);
}

/// The room that it takes, in floats.
constexpr std::int64_t nhwc_floats(const Rows& maps, Precision precision) {
    return nhwc_count(maps) / (precision == Precision::Half ? 2 : 1);
}

/// Whether an int can index it.
constexpr bool fits_nhwc(const Rows& maps) {
    return nhwc_count(maps) <= std::int64_t{1} << 30;
}

/// Whether NHWC and NCHW are the same order.
constexpr bool is_flat(const Rows& maps) {
    return maps.inner == 1 && maps.length % kOctet == 0;
}

/// A tensor in memory, in either form or both. Only CUDA kernels use NHWC.
struct Forms {
    float* nchw = nullptr;
    void* nhwc = nullptr;  ///< float16 or float32; see Buffers::nhwc_precision.
};

struct EpilogueStep {
    enum class Kind : std::uint8_t { Copy, Relu, Unary, Binary, Scale };
    /// What a Binary step's second operand holds. A Scale has gains and shifts for each channel.
    enum class Operand : std::uint8_t {
        OneValue,
        EachChannel,
        EachPlane,  ///< [item][channel], as the gate of squeeze-and-excite.
        Whole,      ///< A tensor like the result, as a residual.
        Recalled,   ///< The result of the latest step that `is_recalled`, as x in x * sigmoid(x).
    };

    Kind kind = Kind::Copy;
    Operand operand = Operand::OneValue;
    Arithmetic arithmetic = Arithmetic::Add;
    bool is_swapped = false;  ///< The operand comes first.
    bool is_recalled = false;
    bool overflows = false;  ///< The result is a float16 tensor: too large values become infinite.
    UnaryOp unary_op;
    const float* values = nullptr;      ///< The operand or the gains.
    const void* nhwc_values = nullptr;  ///< A Whole operand, if `values` is null.
    const float* shifts = nullptr;
    Forms result;  ///< Nothing is stored where a pointer is null.
};

/// The first step takes the kernel's own result, and each later one the result before it.
struct Epilogue {
    static constexpr int kMostSteps = 8;

    Rows maps;  ///< [items][channels][plane], for every step.
    int count = 0;
    std::array<EpilogueStep, kMostSteps> steps{};

    std::span<const EpilogueStep> all() const { return std::span(steps).first(count); }
};

/// The functions that an epilogue can apply. Each adds code to every kernel that has one.
inline constexpr std::array kEpilogueFunctions{
    Function::Clip,        Function::Erf,       Function::Gelu,      Function::GeluTanh,
    Function::HardSigmoid, Function::HardSwish, Function::LeakyRelu, Function::Linear,
    Function::Quantise,    Function::Sigmoid,   Function::Swish,     Function::Tanh};

inline constexpr std::array kEpilogueArithmetic{Arithmetic::Add, Arithmetic::Sub, Arithmetic::Mul,
                                                Arithmetic::Div, Arithmetic::PRelu};

}  // namespace convscope::kernels
