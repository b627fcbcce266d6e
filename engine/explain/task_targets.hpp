#pragma once

#include "engine/explain/method.hpp"

namespace convscope {

/// Makes the request's box, region or similarity the call's target. Returns the layer that a CAM
/// should weigh, if that depends on the target.
std::optional<TensorId> aim_at_task(ExplainCall& call);

}  // namespace convscope
