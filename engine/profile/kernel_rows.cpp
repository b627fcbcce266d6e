#include "engine/profile/kernel_rows.hpp"

#include <algorithm>

namespace convscope {

std::vector<KernelRow> kernel_rows(const Plan& plan, const Samples& samples) {
    constexpr double kShortest = 1e-3;  // A timer can read zero.
    std::vector<KernelRow> rows;
    double elapsed = 0;
    for (std::size_t i = 0; i < samples.steps.size(); ++i) {
        const Work& work = samples.work[i];
        const double microseconds = std::max(quantile(samples.steps[i], 0.5), kShortest);
        rows.push_back({.step = &plan.steps[i],
                        .start = elapsed,
                        .microseconds = microseconds,
                        .fastest = quantile(samples.steps[i], 0.1),
                        .slowest = quantile(samples.steps[i], 0.9),
                        .gigaflops = static_cast<double>(work.operations) / microseconds / 1e3,
                        .gigabytes = static_cast<double>(work.bytes) / microseconds / 1e3});
        elapsed += microseconds;
    }
    for (KernelRow& row : rows) row.share = row.microseconds / elapsed;
    return rows;
}

std::optional<int> step_making(const Plan& plan, TensorId tensor) {
    tensor = plan.graph->before_reshapes(tensor);
    for (int i = 0; i < plan.forward_steps; ++i) {
        if (plan.steps[i].computes(tensor)) return i;
    }
    return std::nullopt;
}

}  // namespace convscope
