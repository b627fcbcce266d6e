#include "kernels/common/learning.hpp"

namespace convscope::kernels {

WeightGradient weight_gradient([[maybe_unused]] DeviceKind device, const Problem& layer) {
    const auto on_device = [&](const auto& typed) {
#if CONVSCOPE_WITH_CUDA
        if (device == DeviceKind::Cuda) return cuda::weight_gradient(typed);
#endif
        return cpu::weight_gradient(typed);
    };
    const auto* conv = std::get_if<ConvProblem>(&layer);
    return conv ? on_device(*conv) : on_device(std::get<DenseProblem>(layer));
}

}  // namespace convscope::kernels
