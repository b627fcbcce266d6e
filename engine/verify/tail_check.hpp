#pragma once

#include "engine/runtime/compare.hpp"
#include "engine/verify/guided_run.hpp"

namespace convscope {

/// Checks the reference's arrays of a graph's tail. One rounding can change which boxes survive, so
/// the tail reads the reference's own values wherever it has them.
class TailCheck {
public:
    TailCheck(const Graph& graph, const Reference& reference, int items);

    /// `run` has just run this item.
    void add(const GuidedRun& run, int item);
    /// The items' results are stacked along the first axis.
    std::vector<TensorCheck> checks(const Tolerance& tolerance, bool is_half) const;

private:
    const Graph& graph_;
    const Reference& reference_;
    int items_;
    std::vector<std::string> names_;
    Tail::Tensors results_;
};

}  // namespace convscope
