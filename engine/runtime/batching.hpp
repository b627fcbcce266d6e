// Chooses a batch size that fits in memory.
#pragma once

#include <cstdint>
#include <memory>

#include "engine/runtime/plan/plan.hpp"

namespace convscope {

/// How much of the device's free memory batches may take. The rest is left for other plans,
/// pictures and the driver.
std::int64_t spare_floats(DeviceKind device);

/// A plan whose batch is `options.batch` at most, and one at least. Its tensors together hold no
/// more than about `most_floats`, and it fits in the spare memory.
Plan make_fitting_plan(const std::shared_ptr<const Graph>& graph, DeviceKind device,
                       PlanOptions options, std::int64_t most_floats = kLargestTensor);

}  // namespace convscope
