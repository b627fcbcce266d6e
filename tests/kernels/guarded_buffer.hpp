#pragma once

#include <algorithm>
#include <span>

#include "kernels/common/variant.hpp"
#include "tests/support/values.hpp"

#if CONVSCOPE_WITH_CUDA
#include "kernels/cuda/runtime/runtime.hpp"
#endif

namespace convscope::test {

/// Values on a device between two runs of NaN. A kernel that reads outside gets NaN, and one that
/// writes outside is found out by `read`.
class GuardedBuffer {
public:
    GuardedBuffer([[maybe_unused]] kernels::DeviceKind device, std::span<const float> values)
        : host_(values.size() + 2 * kGuard, kNan) {
        std::ranges::copy(values, host_.begin() + kGuard);
#if CONVSCOPE_WITH_CUDA
        if (device != kernels::DeviceKind::Cuda) return;
        gpu_ = kernels::cuda::allocate<float>(host_.size());
        kernels::cuda::copy(gpu_.get(), host_.data(), host_.size(), nullptr);
#endif
    }

    float* data() {
#if CONVSCOPE_WITH_CUDA
        if (gpu_) return gpu_.get() + kGuard;
#endif
        return host_.data() + kGuard;
    }

    Floats read() {
#if CONVSCOPE_WITH_CUDA
        if (gpu_) kernels::cuda::copy(host_.data(), gpu_.get(), host_.size(), nullptr);
#endif
        const auto is_nan = [](float value) { return std::isnan(value); };
        EXPECT_TRUE(std::all_of(host_.begin(), host_.begin() + kGuard, is_nan)) << "wrote before";
        EXPECT_TRUE(std::all_of(host_.end() - kGuard, host_.end(), is_nan)) << "wrote after";
        return {host_.begin() + kGuard, host_.end() - kGuard};
    }

private:
    static constexpr std::ptrdiff_t kGuard = 256;

    Floats host_;
#if CONVSCOPE_WITH_CUDA
    kernels::cuda::DeviceArray<float> gpu_;
#endif
};

}  // namespace convscope::test
