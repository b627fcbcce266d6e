#pragma once

#include <vector>

#include "engine/run/snapshot.hpp"

namespace convscope::app {

/// One kernel's line in a table of timings. The rates count the layer's whole work, so a kernel
/// that skips zeros can show more than the hardware delivers.
struct KernelRow {
    const Step* step = nullptr;
    double start = 0;  ///< Microseconds from the start of the pass.
    double microseconds = 0;
    double share = 0;
    double gigaflops = 0;  ///< Each second.
    double gigabytes = 0;  ///< Each second.
};

std::vector<KernelRow> kernel_rows(const Plan& plan, const Timings& timings);

}  // namespace convscope::app
