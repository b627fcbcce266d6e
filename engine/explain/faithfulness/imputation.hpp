#pragma once

#include <span>

#include "engine/graph/tensor_desc.hpp"

namespace convscope {

/// ROAD's noisy linear imputation (Rong et al., 2022). Each removed pixel becomes the mean of its
/// neighbours, with weights of 1/6 beside it and 1/12 diagonally, plus Gaussian noise. `values` is
/// [channel][height][width].
void impute(std::span<float> values, const MapLayout& layout, std::span<const int> removed,
            float noise = 0.01F);

}  // namespace convscope
