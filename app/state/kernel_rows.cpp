#include "app/state/kernel_rows.hpp"

#include <algorithm>

namespace convscope::app {

std::vector<KernelRow> kernel_rows(const Plan& plan, const Timings& timings) {
    constexpr double kShortest = 1e-3;  // A timer can read zero.
    std::vector<KernelRow> rows;
    double elapsed = 0;
    for (std::size_t i = 0; i < timings.steps.size(); ++i) {
        const Step& step = plan.steps[i];
        const double microseconds = std::max(timings.steps[i], kShortest);
        rows.push_back({.step = &step,
                        .start = elapsed,
                        .microseconds = microseconds,
                        .gigaflops = static_cast<double>(step.operations()) / microseconds / 1e3,
                        .gigabytes = static_cast<double>(step.bytes()) / microseconds / 1e3});
        elapsed += microseconds;
    }
    for (KernelRow& row : rows) row.share = row.microseconds / elapsed;
    return rows;
}

}  // namespace convscope::app
