// What the choice of a CUDA kernel needs to know about a GPU. It needs no GPU, and no CUDA.
#pragma once

#include <string_view>

#include "kernels/common/problem.hpp"

namespace convscope::kernels {

/// Rates are peak FLOPs of one multiprocessor in one cycle, with sums in fp32.
struct Gpu {
    /// Looks the rates up by compute capability, as 86, and by the card's name.
    static Gpu of(std::string_view name, int capability, int multiprocessors, int shared_bytes);

    /// Leaves out what kernels that were built for this older capability cannot use.
    Gpu with_code_for(int architecture) const;

    /// Without tensor cores, fp16 operands would only have to be converted back.
    Precision operand_precision(Precision wanted) const {
        return half_rate > 0 ? wanted : Precision::Full;
    }

    int multiprocessors = 1;
    int shared_bytes = 0;  ///< The most that one block may use.
    int float_rate = 0;
    int tf32_rate = 0;  ///< Zero where there is none.
    int half_rate = 0;
    bool has_clusters = false;  ///< Blocks can read each other's shared memory.
};

}  // namespace convscope::kernels
