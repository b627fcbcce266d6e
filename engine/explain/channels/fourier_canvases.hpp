#pragma once

#include "engine/runtime/device/device.hpp"
#include "kernels/common/synthesis.hpp"

namespace convscope {

/// Pictures on a device whose parameters are their spectra, scaled by 1/f and in decorrelated
/// colours (Olah et al., 2017). The transform is Hartley's, which is Fourier's in real numbers.
class FourierCanvases {
public:
    /// They start flat, with `start` in every colour component. The device must outlive this.
    FourierCanvases(const Device& device, const kernels::Canvases& shape, float start = 0);

    /// In 0..1.
    const float* pixels() const { return pixels_.get(); }
    /// Where `ascend` expects the gradient, by the colour components.
    float* gradient() { return gradient_.get(); }
    /// One step of Adam.
    void ascend(float rate);
    /// Whether any gradient has not been zero.
    bool has_moved() const;

private:
    using Memory = std::shared_ptr<float>;

    void transform(const Memory& values, const Memory& scratch);
    void update(float rate);

    const Device& device_;
    kernels::Canvases shape_;
    kernels::Variant along_rows_;
    kernels::Variant along_columns_;
    Memory row_waves_, column_waves_, workspace_;
    Memory spectrum_, means_, squares_, gradient_, components_, pixels_;
    int steps_ = 0;
};

}  // namespace convscope
