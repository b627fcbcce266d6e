#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/base/tensor.hpp"

namespace convscope {

/// The user's tolerances. With both, a value's limit is max(absolute, relative * the reference's
/// largest finite magnitude).
struct Tolerance {
    static constexpr double kFloatRelative = 1e-4;
    static constexpr double kHalfRelative = 1e-2;
    static constexpr double kAbsolute = 1e-6;

    std::optional<double> relative;
    std::optional<double> absolute;
};

/// How far from the reference a correct model may be, given the tensor's precision.
struct Allowance {
    bool is_half = false;             ///< It was computed or stored in float16.
    bool is_rounded_to_half = false;  ///< Only the final result was rounded.
    double level = 0;                 ///< The quantisation step, if the tensor is quantised.
    /// It follows a quantiser, where any value may have been rounded the other way.
    bool is_noisy = false;

    double relative() const {
        return is_half ? Tolerance::kHalfRelative : Tolerance::kFloatRelative;
    }
};

/// One input's part of a tensor.
struct Comparison {
    std::span<const float> actual;
    std::span<const float> expected;
    /// How far rounding can move each value; see drift.hpp. Empty if that was not measured.
    std::span<const float> drift;
    double largest = 0;     ///< The reference's largest finite magnitude, over all inputs.
    std::size_t first = 0;  ///< The place of the first value in the whole tensor.
};

struct TensorCheck {
    std::string name;
    Shape shape;
    /// The error of the value that is worst for its limit. None if nothing could be compared.
    std::optional<double> error;
    double limit = 0;
    Allowance allowance;
    double seconds = 0;
    std::string failure;  ///< Why it fails; empty if it passes.
    std::string partner;  ///< The tensor that was checked, if it goes by another name.

    bool passed() const { return failure.empty(); }
    bool is_worse_than(const TensorCheck& other) const;
};

/// Fills in `check`, which comes with its name, shape and allowance. A NaN on either side fails,
/// and equal infinities pass.
TensorCheck compare(TensorCheck check, const Comparison& values, const Tolerance& tolerance);

/// Compares two whole tensors of the same shape.
TensorCheck compare(const std::string& name, const Tensor& actual, const Tensor& expected,
                    const Tolerance& tolerance);

}  // namespace convscope
