#pragma once

#include <set>

#include "engine/compare/error_sums.hpp"
#include "engine/compare/kept_in_float.hpp"
#include "engine/data/batch_runner.hpp"
#include "engine/model/predictions.hpp"
#include "engine/runtime/gradient_pass.hpp"

namespace convscope {

struct LayerErrors {
    ErrorSums total;  ///< With the error of all earlier layers.
    ErrorSums own;    ///< The other's layer was given the first model's inputs.
    /// Of the other's quantiser alone, between what it reads and what it gives.
    std::optional<ErrorSums> quantiser;

    LayerErrors& operator+=(const LayerErrors& more);
};

/// One input through both models.
struct PairedPass {
    std::shared_ptr<const ModelPair> pair;
    std::shared_ptr<const Model> other;  ///< As it was run, with any layers in float.
    // For each of the pair's layers. The values are dequantised, and in the stored order.
    std::vector<Floats> ours;
    std::vector<Floats> theirs;
    std::vector<LayerErrors> errors;
    /// Each model's top class, if it gives one.
    std::array<std::optional<Prediction>, 2> top;
};

struct PairOptions {
    PassOptions pass;                  ///< The ablations are the first model's.
    std::set<TensorId> kept_in_float;  ///< Tensors of the first model.

    bool operator==(const PairOptions&) const = default;
};

/// Runs two models on one input at a time. Their layers are paired on the first input.
class PairRunner {
public:
    PairRunner(Model model, Model other, PairOptions options);

    /// Keeps the pairing. The device and the precision stay as they are.
    void change(std::vector<Ablation> ablations, std::set<TensorId> kept_in_float);

    /// Throws an InputError if a layer that is to be kept in float is not quantised.
    PairedPass run(const Tensor& input, const Tensor& other_input);

    /// Of the last run; side 0 is the first model. The other's are its own only if they are not
    /// alike.
    Floats values(int side, TensorId tensor) const {
        return (side == 0 ? ours_ : theirs_)->values(tensor);
    }

private:
    std::unique_ptr<GradientPass> pass_for(const std::shared_ptr<const Graph>& graph) const;
    void follow_kept_layers();
    void measure_own_errors(PairedPass& pass);

    Model model_;
    Model other_;
    PairOptions options_;
    std::shared_ptr<const ModelPair> pair_;
    std::shared_ptr<const Model> kept_;
    std::vector<Site> their_sites_;  ///< For each of the pair's layers, with the grids of `kept_`.
    std::unique_ptr<GradientPass> ours_;
    std::unique_ptr<GradientPass> theirs_;
};

}  // namespace convscope
