// A kernel variant is one implementation of one problem. It works on Buffers.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "kernels/common/epilogue.hpp"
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
    /// Receives the LCN of a PoolLcnProblem. It may equal `output`, which is then not kept.
    float* fused = nullptr;
    float* workspace = nullptr;
    CUstream_st* stream = nullptr;
    /// Backward kernels only: what the forward pass read and wrote. There `input` is the gradient
    /// of the forward output, and `output` receives the gradient of the forward input.
    const float* forward_input = nullptr;
    const float* forward_output = nullptr;
    /// For problems with several operands: those of the forward pass. The list is on the host.
    const float* const* operands = nullptr;
    int operand = 0;  ///< The operand whose gradient a backward kernel computes.
    /// Slow CPU kernels poll this, and may leave their output unfinished if it returns true.
    const Interrupt* interrupt = nullptr;
    /// If set, it says where the results go. A CPU kernel may still work in `output`, which must be
    /// one of those places. It is on the host.
    const Epilogue* epilogue = nullptr;
    /// The input, or each operand, in NHWC, if the kernel before has stored it so.
    std::array<const void*, 3> nhwc{};
    Precision nhwc_precision = Precision::Full;

    bool is_interrupted() const { return interrupt != nullptr && (*interrupt)(); }
};

/// The form of its input that a kernel wants.
enum class Reads : std::uint8_t {
    Nchw,
    Nhwc,    ///< If it gets none, it first converts the input, in its workspace.
    Either,  ///< NCHW if it gets that.
};

/// One way to compute one problem.
struct Variant {
    std::string_view name;
    std::string_view summary;
    std::function<void(const Buffers&)> run;
    std::int64_t workspace_floats = 0;
    std::optional<Packing> packing;  ///< Without one, `run` reads the weights as they are stored.
    Precision precision = Precision::Full;  ///< What it really computes in.
    Reads reads = Reads::Nchw;
    bool has_epilogue = false;
    /// Equal windows give equal bits wherever they lie, so a max pool finds the true ties.
    bool keeps_ties = true;
};

using KernelVariants = std::vector<Variant>;

/// Marks variants whose kernels apply `Buffers::epilogue`.
inline KernelVariants with_epilogues(KernelVariants variants) {
    for (Variant& variant : variants) variant.has_epilogue = true;
    return variants;
}

/// Makes a list with a single variant, which calls `run(problem, buffers)`.
template <class Run, class TypedProblem>
KernelVariants only(std::string_view name, std::string_view summary, Run run,
                    const TypedProblem& problem) {
    return {{name, summary, [=](const Buffers& buffers) { run(problem, buffers); }}};
}

}  // namespace convscope::kernels
