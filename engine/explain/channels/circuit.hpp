// The channels that drive one channel, and those that it drives, on one input.
#pragma once

#include <optional>

#include "engine/explain/context.hpp"

namespace convscope {

struct CircuitLink {
    int channel = 0;
    /// How far the later channel's mean falls if the earlier one is switched off.
    float effect = 0;
};

struct CircuitSide {
    TensorId layer = 0;
    std::vector<CircuitLink> links;  ///< By falling magnitude. None has an effect of zero.
};

struct Circuit {
    TensorId layer = 0;
    int channel = 0;
    float mean = 0;
    std::optional<CircuitSide> before;
    std::optional<CircuitSide> after;
};

/// The nearest activations across some weights, through which every path to or from `layer` passes.
/// So a residual block is one step, with its skip connection.
std::optional<TensorId> stage_before(const Graph& graph, TensorId layer);
std::optional<TensorId> stage_after(const Model& model, TensorId layer);

/// Works a Circuit out, a pass at a time. Gradient times activation picks the earlier channels to
/// try.
class CircuitTracer {
public:
    static constexpr int kLinks = 6;

    /// The context must outlive this.
    CircuitTracer(ExplainContext& context, Tensor input, std::vector<Ablation> ablations,
                  TensorId layer, int channel);

    /// Returns whether there is more to do.
    bool advance();
    const Circuit& circuit() const { return circuit_; }

private:
    Floats means_of(TensorId layer, std::optional<Ablation> also = std::nullopt);

    ExplainContext& context_;
    Tensor input_;
    std::vector<Ablation> ablations_;
    Circuit circuit_;
    std::vector<CircuitLink> to_try_;
};

}  // namespace convscope
