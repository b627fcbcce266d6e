#pragma once

#include <memory>

#include <cuda_runtime_api.h>

#include "engine/graph/operators.hpp"
#include "kernels/common/variant.hpp"

namespace convscope {

/// Uploads `tensor`, packed for `variant` if that has a packing. The copy is shared while anyone
/// holds it, so further plans for a model cost no more uploads or memory.
std::shared_ptr<const float> on_gpu(const SharedTensor& tensor, const kernels::Variant* variant,
                                    cudaStream_t stream);

}  // namespace convscope
