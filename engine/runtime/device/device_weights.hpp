#pragma once

#include <memory>

#include <cuda_runtime_api.h>

#include "engine/graph/operators.hpp"
#include "kernels/common/variant.hpp"

namespace convscope {

/// `tensor` on the GPU, packed for `variant` if one is given and it packs. While anyone holds a
/// copy it is shared, so further plans for a model cost no more uploads or memory.
std::shared_ptr<const float> on_gpu(const SharedTensor& tensor, const kernels::Variant* variant,
                                    cudaStream_t stream);

}  // namespace convscope
