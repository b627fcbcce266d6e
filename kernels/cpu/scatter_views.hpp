#pragma once

#include "kernels/common/synthesis.hpp"

namespace convscope::kernels::cpu {

/// Gives what GatherViews does, but from each input pixel's four terms, where that tries nine.
void scatter_views(const GatherViews& work);

}  // namespace convscope::kernels::cpu
