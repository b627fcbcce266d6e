#pragma once

#include <optional>
#include <string>

#include "engine/base/elements.hpp"

namespace convscope {

/// The limit on a tensor's largest error: `relative` times the reference's largest finite
/// magnitude, but at least `absolute`.
struct Tolerance {
    static constexpr double kFloatRelative = 1e-4;
    static constexpr double kHalfRelative = 1e-2;

    std::optional<double> relative;  ///< By default it follows the reference's precision.
    double absolute = 1e-6;
};

struct TensorCheck {
    std::string name;
    Shape shape;
    std::optional<double> error;  ///< None if the values could not be compared.
    double limit = 0;
    bool reference_was_half = false;
    std::string failure;  ///< Why it fails; empty if it passes.

    bool passed() const { return failure.empty(); }
};

/// A NaN on either side and a wrong shape fail. Equal infinities and equal empty tensors pass.
TensorCheck compare(const std::string& name, const Tensor& actual, const StoredTensor& reference,
                    const Tolerance& tolerance);

}  // namespace convscope
