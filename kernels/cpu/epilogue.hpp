#pragma once

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cpu {

/// Applies the epilogue, if there is one, to `count` values of `output` from `first` on. Call it
/// while they are still in the cache.
void finish(const Buffers& buffers, int first, int count);

}  // namespace convscope::kernels::cpu
