#include "engine/runtime/work.hpp"

#include <algorithm>
#include <array>
#include <variant>

namespace convscope {
namespace {

bool skips_zeros(const Step& step) {
    return step.variant.name.starts_with("skip zeros");
}

Work skipping_work(const Step& step, const ExecutionContext& execution) {
    const auto& dense = std::get<kernels::DenseProblem>(step.problem);
    std::vector<float> input(std::size_t{1} * dense.batch * dense.inputs);
    execution.read(step.offsets.input, input);
    std::int64_t active = 0;
    std::vector<bool> is_read(dense.inputs);  // For each row of weights.
    for (std::size_t i = 0; i < input.size(); ++i) {
        if (input[i] == 0) continue;
        ++active;
        is_read[i % dense.inputs] = true;
    }
    const std::int64_t weight_bytes = step.variant.precision == Precision::Half ? 2 : 4;
    const std::int64_t unread = std::count(is_read.begin(), is_read.end(), false);
    return {2 * active * dense.outputs, step.bytes - unread * dense.outputs * weight_bytes};
}

}  // namespace

std::vector<Work> count_work(const Plan& plan, ExecutionContext& execution) {
    // An input that is not kept has been overwritten, so the pass is made again, a step at a time.
    const bool replays = std::ranges::any_of(plan.steps, [&](const Step& step) {
        return skips_zeros(step) && !plan.kept[step.node->inputs[0]];
    });
    std::vector<Work> all;
    for (int i = 0; i < plan.forward_steps; ++i) {
        const Step& step = plan.steps[i];
        all.push_back(skips_zeros(step) ? skipping_work(step, execution)
                                        : Work{step.operations(), step.bytes});
        if (replays) execution.run_steps(std::array{i});
    }
    return all;
}

}  // namespace convscope
