#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/graph/graph.hpp"
#include "kernels/common/variant.hpp"

namespace convscope {

using kernels::DeviceKind;
using kernels::Precision;

/// How the backward pass treats ReLUs: the true gradient, guided backpropagation or deconvnet.
enum class Rule : std::uint8_t {
    Gradient,
    Guided,  ///< A ReLU also stops negative signals (Springenberg et al., 2015).
    Deconv,  ///< A ReLU stops only negative signals, and LCN is passed over (Zeiler and Fergus,
             ///< 2014).
};

/// The arena offset of each of a kernel's buffers; see kernels::Buffers. -1 where there is none.
struct Offsets {
    std::int64_t input = -1;
    std::int64_t output = -1;
    std::int64_t fused = -1;
    std::int64_t forward_input = -1;
    std::int64_t forward_output = -1;
    std::vector<std::int64_t> operands;  ///< -1 for the node's constants.
};

/// The backward steps that propagate a node's gradient to one of its inputs.
struct BackwardEdge {
    TensorId input = 0;
    int overwriting = 0;
    /// These run instead of `overwriting` if the input's gradient already holds another branch's.
    std::vector<int> adding;
};

/// What one step of an epilogue reads, besides the result before it.
struct EpilogueOperand {
    std::optional<TensorId> tensor;
    SharedTensor constant;  ///< Or a batch norm's gains.
    SharedTensor shifts;
};

/// One kernel. It may compute several layers: elementwise ones in its epilogue, or on a GPU the LCN
/// after a max pool, or all of an attention.
struct Step {
    std::string name;  ///< The tensors that it computes, as "conv1+relu1".
    kernels::Problem problem;
    kernels::Variant variant;
    const Node* node = nullptr;  ///< Points into the plan's graph.
    TensorId output = 0;
    std::vector<TensorId> inputs;      ///< The input of a forward step, or its computed operands.
    std::array<bool, 3> reads_nhwc{};  ///< For each of `inputs`.
    std::vector<TensorId> fused;  ///< The layers after `output`, each made from the one before.
    /// The layers before `output` that the kernel passes over. If kept, they are computed apart.
    std::vector<TensorId> inner;
    /// A step for `output`, and one for each of `fused`, or none. Its pointers are not set.
    kernels::Epilogue epilogue;
    std::vector<EpilogueOperand> epilogue_operands;
    const Parameters* parameters = nullptr;
    /// Where it reads and writes: the arena's places for the tensors and gradients it works on.
    Offsets offsets;
    int operand = 0;  ///< The operand whose gradient a backward step computes.
    /// The float16 tensors whose out-of-range values become infinite before and after the kernel,
    /// where no epilogue sees to that.
    std::vector<TensorId> overflow_before;
    std::vector<TensorId> overflow_after;
    std::int64_t bytes = 0;  ///< What a forward step must move if it skips nothing.

    std::int64_t operations() const {
        const kernels::Footprint size = kernels::footprint(problem);
        const bool is_chain = std::holds_alternative<kernels::ChainProblem>(problem);
        return size.operations + (is_chain ? size.outputs * epilogue.count : 0);
    }
    TensorId last() const { return fused.empty() ? output : fused.back(); }
    /// `output`, then `fused`.
    std::vector<TensorId> results() const;
    /// `inner`, then the results.
    std::vector<TensorId> layers() const;
    /// `inputs`, then what the epilogue reads.
    std::vector<TensorId> reads() const;
    bool computes(TensorId tensor) const;
};

struct PlanOptions {
    int batch = 1;
    /// The tensors that can be read after a run; all, if not given. The others share memory.
    std::optional<std::vector<TensorId>> keep;
    /// Adds backward steps, and room for each tensor's gradient. Every tensor must be kept.
    bool with_backward = false;
    Precision precision = Precision::Full;  ///< Only CUDA has a lower one.

    /// Chooses kernels that read the weights as they are stored, with no packed copy.
    bool weights_change = false;

    bool operator==(const PlanOptions&) const = default;
};

/// How to run a graph on one device: the kernels in order, and each tensor's offset in the arena,
/// which is the one block of memory that a pass works in.
struct Plan {
    /// The arena is a whole number of rows this long, so that it can be copied into a texture.
    static constexpr int kArenaRow = 2048;

    std::shared_ptr<const Graph> graph;
    DeviceKind device = DeviceKind::Cpu;
    int batch = 1;
    Precision precision = Precision::Full;
    bool weights_change = false;
    bool has_backward = false;
    std::vector<Step> steps;  ///< The forward pass, then the unfused and backward steps.
    int forward_steps = 0;
    /// For each layer that is fused with one before it or is `inner`, a step that computes it
    /// alone. Only a plan that keeps every tensor has them.
    std::map<TensorId, int> unfused_steps;
    std::vector<int> inner_steps;  ///< Those of them that complete a forward pass.
    /// Each node's backward edges, keyed by the rule and the node's output. A reshape has none.
    std::map<std::pair<Rule, TensorId>, std::vector<BackwardEdge>> backward_edges;
    std::vector<bool> kept;  ///< For each tensor.
    /// For each tensor, in floats. -1 if it is never stored as float32 in NCHW.
    std::vector<std::int64_t> offsets;
    /// Likewise for a copy in NHWC, which lies in the first `nhwc_floats` of the workspace.
    std::vector<std::int64_t> nhwc_offsets;
    Precision nhwc_precision = Precision::Full;
    std::int64_t nhwc_floats = 0;
    std::int64_t gradient_shift = 0;  ///< From a tensor's offset to its gradient's.
    std::int64_t arena_floats = 0;
    std::int64_t workspace_floats = 0;

    std::int64_t count(TensorId tensor) const { return graph->tensors[tensor].count() * batch; }

    bool keeps_all() const { return std::ranges::count(kept, false) == 0; }

    /// The stored shape, with the batch multiplied into its first axis.
    Shape shape(TensorId tensor) const;

    /// The offsets of a node's operands, for a kernel that takes a list of them.
    std::vector<std::int64_t> operand_offsets(const Node& node) const;
};

Plan make_plan(std::shared_ptr<const Graph> graph, DeviceKind device,
               const PlanOptions& options = {});

}  // namespace convscope
