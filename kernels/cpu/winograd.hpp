#pragma once

#include <functional>

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cpu {

/// Whether Winograd's algorithm saves enough to be worth its four times larger weights.
bool suits_winograd(const ConvProblem& conv);

/// It would spread a NaN or an infinity over a whole tile, so `plain` then does the work again.
/// That must need no workspace, and read the weights as they are stored.
Variant winograd_variant(const ConvProblem& conv, std::function<void(const Buffers&)> plain);

}  // namespace convscope::kernels::cpu
