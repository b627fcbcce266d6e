// Changes to an input, for seeing what a network minds and what it does not.
#pragma once

#include <array>

#include "engine/explain/context.hpp"

namespace convscope {

/// In the order in which they are applied.
enum class DistortionKind : std::uint8_t {
    ShiftX,  ///< Pixels.
    ShiftY,
    Rotate,       ///< Degrees clockwise.
    Zoom,         ///< Percent larger.
    Blur,         ///< The Gaussian's deviation, in tenths of a pixel.
    Noise,        ///< Its deviation, in levels of 255.
    Adversarial,  ///< FGSM's step, in levels of 255.
};

constexpr std::array<std::string_view, 7> kDistortionNames{"right", "down",  "turn", "zoom",
                                                           "blur",  "noise", "nudge"};

struct Distortion {
    std::array<int, kDistortionNames.size()> amounts{};

    int& operator[](DistortionKind kind) { return amounts[static_cast<int>(kind)]; }
    int operator[](DistortionKind kind) const { return amounts[static_cast<int>(kind)]; }
    bool operator==(const Distortion&) const = default;
};

struct DistortionRange {
    int low = 0;
    int high = 0;
};

DistortionRange range_of(DistortionKind kind, const Model& model);

/// The lab's model must take images. What comes in from outside the frame is the background of a
/// digit, or else the mean colour. The nudge moves each value against the top class of the
/// otherwise distorted input, by the sign of the loss's gradient (Goodfellow et al., 2015).
Tensor distorted(ExplainContext& context, Tensor input, const Distortion& distortion);

/// With the square in the mean colour.
Tensor covered(const Tensor& input, const Model& model, const kernels::Square& square);

}  // namespace convscope
