// The numbers that the backward side shows for one weight, ready to be drawn.
#pragma once

#include "app/views/arithmetic/value_grid.hpp"
#include "engine/arithmetic/filter_gradient.hpp"

namespace convscope::app {

struct ChainRule {
    std::shared_ptr<const FilterGradient> filter;
    int weight = 0;
    MapLayout filter_shape;

    std::vector<ClassLoss::Logit> listed;  ///< The true class, and the likeliest.
    std::vector<SharedGrid> way_back;
    /// The kernel that holds the weight; or all the weights, if a kernel has only one.
    SharedGrid kernel;
    int first_in_kernel = 0;
    std::array<SharedGrid, 3> factors;  ///< dL/dy, x, and their products.
    std::vector<int> largest_terms;     ///< Positions, with none whose product is zero.
    int non_zero_terms = 0;

    double gradient() const { return filter->gradients[weight]; }
};

ChainRule chain_rule_for(const Graph& graph, std::shared_ptr<const FilterGradient> filter,
                         int weight);

}  // namespace convscope::app
