#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/runtime/runner.hpp"

namespace convscope {

/// One kernel's line in a table of timings.
struct KernelRow {
    const Step* step = nullptr;
    double start = 0;         ///< Microseconds from the start of the pass.
    double microseconds = 0;  ///< The median.
    double fastest = 0;       ///< The tenth and the ninetieth percentile.
    double slowest = 0;
    double share = 0;
    double gigaflops = 0;  ///< GFLOP/s.
    double gigabytes = 0;  ///< GB/s.
};

std::vector<KernelRow> kernel_rows(const Plan& plan, const Samples& samples);

/// The step of the forward pass that makes the tensor, or the values that it reshapes.
std::optional<int> step_making(const Plan& plan, TensorId tensor);

}  // namespace convscope
