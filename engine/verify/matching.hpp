// Which tensor each array of a reference stands for, and how closely they must agree.
#pragma once

#include <string>
#include <vector>

#include "engine/pairing/pairing.hpp"
#include "engine/runtime/compare.hpp"
#include "engine/verify/reference.hpp"

namespace convscope {

struct Match {
    std::string name;
    const StoredTensor* stored = nullptr;
    TensorId tensor = 0;
    /// Set if the tensor is quantised and the array holds its dequantised values.
    std::optional<Quantisation> quantisation;
    /// Set if the array was saved before a ReLU or Clip that is folded into the quantiser.
    std::optional<kernels::UnaryOp> clip;
    Allowance allowance;
    /// Once compared, the array replaces the tensor, so that later layers inherit no rounding.
    bool is_fed = false;
    PairedBy paired_by = PairedBy::Name;

    /// One input's `count` values, in the model's order.
    Floats expected(int item, std::int64_t count) const;
};

struct Matching {
    std::vector<Match> matches;  ///< In running order.
    /// The model is quantised, and the reference comes from the float model that it was made from.
    bool is_against_float = false;
    std::vector<Allowance> allowances;  ///< For each tensor of the graph.
};

struct MatchingOptions {
    int items = 1;         ///< How many inputs the reference stacks.
    bool is_half = false;  ///< The run is in fp16.
    bool may_feed = true;
    std::vector<Match> partners;  ///< These outrank the names.
};

/// Leaves out the arrays that stand for no tensor. `reference` must outlive the result.
Matching match_tensors(const Graph& graph, const Reference& reference,
                       const MatchingOptions& options);

}  // namespace convscope
