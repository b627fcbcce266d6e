// Test-time augmentations of an input, which show what a network is invariant to.
#pragma once

#include <array>

#include "engine/model/model.hpp"
#include "engine/runtime/gradient_pass.hpp"
#include "kernels/common/occlusion.hpp"

namespace convscope {

/// The distortions, in the order in which they are applied.
enum class DistortionKind : std::uint8_t {
    ShiftX,  ///< Pixels.
    ShiftY,
    Rotate,       ///< Degrees clockwise.
    Zoom,         ///< Percent larger.
    Blur,         ///< The Gaussian's standard deviation, in tenths of a pixel.
    Noise,        ///< The noise's standard deviation, in levels of 255.
    Adversarial,  ///< FGSM's epsilon, in levels of 255.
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

/// Distorts the inputs of a model that takes images. Used from one thread.
class Distorter {
public:
    Distorter(Model model, DeviceKind device) : model_(std::move(model)), device_(device) {}

    const Model& model() const { return model_; }

    /// Pixels from outside the frame are a digit's background, or else the mean colour. The
    /// adversarial step is FGSM (Goodfellow et al., 2015): x + step * sign(d loss / d x), for the
    /// top class of the otherwise distorted input.
    Tensor apply(Tensor input, const Distortion& distortion);

    /// Runs the model. The plan is made on the first call.
    GradientPass& run(const Tensor& input, std::vector<Ablation> ablations = {});

private:
    Model model_;
    DeviceKind device_;
    std::unique_ptr<GradientPass> pass_;
};

/// Returns the input with `square` occluded by the mean colour.
Tensor covered(const Tensor& input, const Model& model, const kernels::Square& square);

}  // namespace convscope
