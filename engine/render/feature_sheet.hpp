// A layer's feature maps as one picture, for where there is no window.
#pragma once

#include <span>

#include "engine/graph/tensor_desc.hpp"
#include "engine/image/image.hpp"

namespace convscope {

/// The first `most` maps in rows of `columns`, each in its own range, as the window first shows
/// them. A vector is one map of its units. `values` are one input's, in the stored order.
Image feature_sheet(std::span<const float> values, const TensorDesc& tensor, int columns, int most);

}  // namespace convscope
