// The rates are those of NVIDIA's architecture whitepapers. A GeForce card's tensor cores run at
// half the rate of a workstation card's when they sum in fp32.
#include "kernels/common/gpu.hpp"

#include <algorithm>
#include <array>

namespace convscope::kernels {
namespace {

/// TU116 and TU117 report capability 7.5 and accept mma, but run it on their fp16 units.
bool lacks_tensor_cores(std::string_view name) {
    constexpr std::array kNames{"GTX 16", "MX450", "MX550",  " T400",  " T500",
                                " T550",  " T600", " T1000", " T1200", " T2000"};
    return std::ranges::any_of(
        kNames, [&](const char* part) { return name.find(part) != std::string_view::npos; });
}

}  // namespace

Gpu Gpu::of(std::string_view name, int capability, int multiprocessors, int shared_bytes) {
    Gpu gpu{.multiprocessors = multiprocessors,
            .shared_bytes = shared_bytes,
            .float_rate = capability <= 80 ? 128 : 256,
            .half_rate = name.find("GeForce") == std::string_view::npos ? 1024 : 512,
            .has_clusters = capability >= 90};
    if (capability == 80) gpu.half_rate = 2048;
    if (capability >= 90 && capability < 120) gpu.half_rate = 4096;
    if (capability == 75 && lacks_tensor_cores(name)) gpu.half_rate = 0;
    gpu.tf32_rate = capability >= 80 ? gpu.half_rate / 2 : 0;
    return gpu;
}

Gpu Gpu::with_code_for(int architecture) const {
    Gpu gpu = *this;
    if (architecture < 80) gpu.tf32_rate = 0;
    if (architecture < 90) gpu.has_clusters = false;
    return gpu;
}

}  // namespace convscope::kernels
