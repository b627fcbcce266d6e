// A kernel variant is one implementation of one problem. It works on Buffers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "kernels/common/packing.hpp"
#include "kernels/common/problem.hpp"

struct CUstream_st;

namespace convscope::kernels {

enum class DeviceKind : std::uint8_t { Reference, Cpu, Cuda };

/// A callback that long work polls, from any thread, to learn if it should stop. May be empty.
using Interrupt = std::function<bool()>;

/// Where a kernel reads and writes. All pointers are on the kernel's device, aligned to 16 bytes.
struct Buffers {
    const float* input = nullptr;
    const float* weights = nullptr;
    const float* bias = nullptr;  ///< A convolution may have none.
    float* output = nullptr;
    /// If set, receives the fused next layer's result: max(0, output), or a pool's LCN. It may
    /// equal `output`, in which case only the fused result is kept.
    float* fused = nullptr;
    float* workspace = nullptr;
    CUstream_st* stream = nullptr;
    /// Backward kernels only: what the forward pass read and wrote. There `input` is the gradient
    /// of the forward output, and `output` receives the gradient of the forward input.
    const float* forward_input = nullptr;
    const float* forward_output = nullptr;
    /// Binary, Concat and Product only: the forward pass's operands. The list is on the host.
    const float* const* operands = nullptr;
    int operand = 0;  ///< The operand whose gradient a backward kernel computes.
    /// Slow CPU kernels poll this, and may leave their output unfinished if it returns true.
    const Interrupt* interrupt = nullptr;

    bool is_interrupted() const { return interrupt != nullptr && (*interrupt)(); }
};

/// One way to compute one problem.
struct Variant {
    std::string_view name;
    std::string_view summary;
    std::function<void(const Buffers&)> run;
    std::int64_t workspace_floats = 0;
    std::optional<Packing> packing;  ///< Without one, `run` reads the weights as they are stored.
    Precision precision = Precision::Full;  ///< What it really computes in.
    bool uses_tensor_cores = false;
};

using KernelVariants = std::vector<Variant>;

/// Makes a list with a single variant, which calls `run(problem, buffers)`.
template <class Run, class TypedProblem>
KernelVariants only(std::string_view name, std::string_view summary, Run run,
                    const TypedProblem& problem) {
    return {{name, summary, [=](const Buffers& buffers) { run(problem, buffers); }}};
}

}  // namespace convscope::kernels
