#include "engine/runtime/batching.hpp"

#include <algorithm>

#include "engine/base/memory.hpp"
#include "engine/runtime/device/probe.hpp"

namespace convscope {
namespace {

constexpr int kSpareShare = 2;

/// An upper bound on the weights to upload, as some may be on the GPU. The CPU copies few.
std::int64_t copied_weights(const Plan& plan) {
    std::int64_t floats = 0;
    if (plan.device != DeviceKind::Cuda) return floats;
    for (const Node& node : plan.graph->nodes) {
        if (const Parameters* own = parameters_of(node.op))
            floats += std::ssize(own->weights->values);
    }
    return floats;
}

}  // namespace

std::int64_t spare_floats(DeviceKind device) {
    const std::int64_t free = device == DeviceKind::Cuda ? free_gpu_bytes() : free_host_bytes();
    return free / kSpareShare / std::int64_t{sizeof(float)};
}

Plan make_fitting_plan(const std::shared_ptr<const Graph>& graph, DeviceKind device,
                       PlanOptions options, std::int64_t most_floats) {
    std::int64_t each = 1;
    for (const TensorDesc& tensor : graph->tensors) each += tensor.count();
    options.batch =
        static_cast<int>(std::clamp<std::int64_t>(most_floats / each, 1, options.batch));
    Plan plan = make_plan(graph, device, options);
    const std::int64_t room = spare_floats(device) - copied_weights(plan) / kSpareShare;
    while (plan.batch > 1) {
        const std::int64_t needed = plan.arena_floats + plan.workspace_floats;
        if (needed <= room) break;
        options.batch = static_cast<int>(std::max<std::int64_t>(plan.batch * room / needed, 1));
        plan = make_plan(graph, device, options);
    }
    return plan;
}

}  // namespace convscope
