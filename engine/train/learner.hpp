#pragma once

#include <functional>
#include <vector>

#include "engine/model/model.hpp"
#include "engine/runtime/bound_steps.hpp"
#include "engine/runtime/device/device.hpp"
#include "kernels/common/learning.hpp"

namespace convscope {

/// A batch, all of it on the learner's device.
struct Batch {
    const float* examples = nullptr;
    const kernels::Pick* picks = nullptr;  ///< `Learner::places` of them.
    kernels::ExampleLoss* results = nullptr;
    int count = 0;  ///< The number of picks that are real examples, not padding.
};

/// A network's weights on one device, and the kernels that train them. Calls only queue the work.
///
/// A batch is cut into shards (micro-batches), and a lane takes one through all the layers. A GPU
/// has one lane, and shards as large as its memory allows. The CPU has small shards, and a few
/// lanes a thread. Gradients are accumulated in shard order, so they do not depend on the number of
/// lanes.
class Learner {
public:
    /// The model gives the initial weights, and must have no training_obstacle.
    Learner(const Model& model, const Device& device, int batch);
    Learner(const Learner&) = delete;
    Learner& operator=(const Learner&) = delete;
    ~Learner() = default;

    int places() const { return places_; }

    /// `evaluate` and `learn` return whether they finished. If interrupted, they leave the weights
    /// unchanged, and a call for the same batch resumes the work.
    bool evaluate(const Batch& batch, const kernels::Interrupt& interrupt) {
        return run_shards(batch, forward_stages_, interrupt);
    }
    bool learn(const Batch& batch, const kernels::UpdateRule& rule,
               const kernels::Interrupt& interrupt);

    LayerParameters weights() const { return read(&Values::weights); }
    /// The gradients from the last training step.
    LayerParameters gradients() const { return read(&Values::gradients); }

private:
    using Memory = std::shared_ptr<float>;

    /// A layer's weights, or its biases.
    struct Values {
        SharedTensor first_values;
        int distinct = 0;  ///< Zero if they are not trained.
        Memory weights;
        Memory gradients;
        Memory first;
        Memory second;

        int count() const { return static_cast<int>(first_values->values.size()); }
    };

    struct Layer {
        const Node* node = nullptr;
        kernels::WeightGradient gradient;
        Values weights;
        Values bias;
        Memory partials;  ///< [lane][part][weights, then biases]
        Memory totals;    ///< Accumulated gradients, if there are more shards than lanes.

        int count() const { return weights.count() + bias.count(); }
    };

    struct Lane {
        int index = 0;
        Memory arena;
        Memory workspace;
        std::size_t stages_done = 0;
    };

    /// Runs one kernel on a shard, given that shard's picks and the place for its losses.
    using Stage = std::function<void(const Lane&, const Batch&)>;

    std::vector<Layer> layers_of(const Model& model) const;
    Values values_from(const SharedTensor& tensor, const std::optional<StoredValues>& stored) const;
    std::shared_ptr<const float> place(const SharedTensor& tensor) const;
    void add_lanes();
    void add_stages(const Model& model);
    int shards_of(const Batch& batch) const { return kernels::divide_up(batch.count, plan_.batch); }
    bool run_shards(const Batch& batch, std::size_t stages, const kernels::Interrupt& interrupt);
    bool run_lanes(const Batch& batch, int count, std::size_t stages,
                   const kernels::Interrupt& interrupt);
    LayerParameters read(Memory Values::* memory) const;

    const Device& device_;
    std::vector<Layer> layers_;  // Declared before the plan, which gets the memory that is left.
    Plan plan_;
    int places_;
    BoundSteps steps_;
    bool is_slow_;
    std::vector<Lane> lanes_;
    std::vector<Stage> stages_;
    std::size_t forward_stages_ = 0;
    const kernels::Pick* unfinished_ = nullptr;  ///< The picks of an interrupted batch.
    int shards_done_ = 0;
};

}  // namespace convscope
