#pragma once

#include "engine/model/model.hpp"
#include "engine/run/bound_steps.hpp"
#include "engine/run/device_queue.hpp"
#include "kernels/learning.hpp"

namespace convscope {

/// A batch, all of it on the learner's device.
struct Batch {
    const float* examples = nullptr;
    const kernels::Pick* picks = nullptr;  ///< `Learner::places` of them.
    kernels::Verdict* verdicts = nullptr;
    int count = 0;  ///< Of the picks that are no fillers.
};

/// A network's weights on one device, and the kernels that change them. Calls only queue the work.
///
/// A GPU takes the batch whole. The CPU cuts it into shards of a fixed size, and a thread takes a
/// shard through all the layers, so the sums do not depend on the number of threads.
class Learner {
public:
    /// The model must pass check_trainable; it gives the first weights.
    Learner(const Model& model, const DeviceQueue& queue, int batch);
    Learner(const Learner&) = delete;
    Learner& operator=(const Learner&) = delete;
    ~Learner() = default;

    int places() const { return shards_ * plan_.batch; }

    void judge(const Batch& batch) { run_shards(batch, false); }
    void learn(const Batch& batch, const kernels::UpdateRule& rule);

    LayerParameters weights() const { return read(&Values::weights); }
    /// Those of the last step.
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
        Memory partials;  ///< [shard][part][weights, then biases]

        int count() const { return weights.count() + bias.count(); }
    };

    Values values_from(const SharedTensor& tensor, const std::optional<StoredValues>& stored) const;
    std::shared_ptr<const float> place(const SharedTensor& tensor) const;
    void run_shards(const Batch& batch, bool goes_back);
    void run_shard(const Batch& batch, int shard, bool goes_back);
    LayerParameters read(Memory Values::* memory) const;

    const DeviceQueue& queue_;
    Plan plan_;
    int shards_;
    TensorId logits_;
    kernels::Loss loss_;
    std::vector<int> way_back_;
    std::vector<Layer> layers_;
    std::optional<BoundSteps> steps_;
    std::vector<Memory> arenas_;
    std::vector<Memory> workspaces_;
};

}  // namespace convscope
