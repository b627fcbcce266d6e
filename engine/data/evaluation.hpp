#pragma once

#include <functional>

#include "engine/data/dataset.hpp"
#include "kernels/common/variant.hpp"

namespace convscope {

struct Accuracy {
    int count = 0;  ///< The number of items that could be read.
    int left_out = 0;
    double top1 = 0;
    double top5 = 0;
};

/// Runs the whole data set in batches; `progress` is told how many items are done.
Accuracy evaluate(
    const Model& model, kernels::DeviceKind device, const Dataset& dataset,
    const std::function<void(int)>& progress, const LeftOut& left_out = [](const std::string&) {},
    kernels::Precision precision = kernels::Precision::Full);

}  // namespace convscope
