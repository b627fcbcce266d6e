#include "kernels/variant.hpp"

#include "kernels/cpu/ladders.hpp"
#include "kernels/cuda/ladders.hpp"
#include "kernels/reference/reference.hpp"

namespace convscope::kernels {
namespace {

template <class TypedProblem>
Ladder typed_ladder(Device device, const TypedProblem& problem) {
    if (device == Device::Cpu) return cpu::ladder(problem);
    if (device == Device::Reference) {
        return {{.name = "reference",
                 .summary = "Plain loops in double precision.",
                 .run = [problem](const Buffers& buffers) { reference::run(problem, buffers); }}};
    }
#if CONVSCOPE_WITH_CUDA
    return cuda::ladder(problem);
#else
    return {};
#endif
}

template <class TypedProblem>
Ladder typed_backward_ladder(Device device, const TypedProblem& problem) {
    if (device == Device::Cpu) return cpu::backward_ladder(problem);
    if (device == Device::Reference) {
        return {{.name = "reference",
                 .summary = "Plain loops in double precision.",
                 .run = [problem](const Buffers& buffers) {
                     reference::run_backward(problem, buffers);
                 }}};
    }
#if CONVSCOPE_WITH_CUDA
    return cuda::backward_ladder(problem);
#else
    return {};
#endif
}

}  // namespace

Ladder backward_ladder(Device device, const Problem& problem) {
    return std::visit([device](const auto& typed) { return typed_backward_ladder(device, typed); },
                      problem);
}

Ladder ladder(Device device, const Problem& problem) {
    return std::visit([device](const auto& typed) { return typed_ladder(device, typed); }, problem);
}

}  // namespace convscope::kernels
