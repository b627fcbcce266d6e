#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/graph/graph.hpp"
#include "kernels/variant.hpp"

namespace convscope {

using kernels::Device;

/// One kernel. A ReLU that follows a convolution or dense layer is part of that layer's step.
struct Step {
    std::string name;  ///< The tensors that it writes, as "conv1+relu1".
    kernels::Problem problem;
    kernels::Variant variant;
    TensorId input = 0;
    TensorId output = 0;
    std::optional<TensorId> rectified;
    const Parameters* parameters = nullptr;  ///< Points into the plan's graph.

    /// The bytes that a kernel must move if it skips nothing.
    std::int64_t bytes() const;
    std::int64_t operations() const { return kernels::footprint(problem).operations; }
};

struct PlanOptions {
    int batch = 1;
    /// The tensors that can be read after a run; all, if not given. The others share memory.
    std::optional<std::vector<TensorId>> keep;
};

/// How to run a graph on one device: the kernels in order, and each tensor's place in an arena.
struct Plan {
    /// The arena is a whole number of rows this long, so that it can be copied into a texture.
    static constexpr int kArenaRow = 2048;

    std::shared_ptr<const Graph> graph;
    Device device = Device::Cpu;
    int batch = 1;
    std::vector<Step> steps;
    std::vector<bool> kept;             ///< For each tensor.
    std::vector<std::int64_t> offsets;  ///< For each tensor, in floats.
    std::int64_t arena_floats = 0;
    std::int64_t workspace_floats = 0;

    std::int64_t count(TensorId tensor) const { return graph->tensors[tensor].count() * batch; }

    /// The graph's shape, with the batch multiplied into its first axis.
    Shape shape(TensorId tensor) const;

    /// A step's tensors within `arena`. Weights, workspace and stream are left to the back end.
    kernels::Buffers buffers(const Step& step, float* arena) const;
};

Plan make_plan(std::shared_ptr<const Graph> graph, Device device, const PlanOptions& options = {});

}  // namespace convscope
