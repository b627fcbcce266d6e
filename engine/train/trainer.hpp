#pragma once

#include <limits>

#include "engine/base/errors.hpp"
#include "engine/data/data_split.hpp"
#include "engine/train/learner.hpp"

namespace convscope {

using kernels::Optimiser;

constexpr std::array<std::string_view, 2> kOptimiserNames{"sgd", "adam"};

struct TrainingOptions {
    Optimiser optimiser = Optimiser::Adam;
    std::optional<float> rate;  ///< The learning rate; the default depends on the optimiser.
    float momentum = 0.9F;      ///< Only SGD uses this.
    int batch = 128;
    int shift = 0;  ///< Each example is moved by up to this many pixels, at random.
    int seed = 1;
    /// If set, cosine annealing takes the learning rate to zero over this many epochs.
    std::optional<int> epochs;

    float first_rate() const {
        return rate.value_or(optimiser == Optimiser::Adam ? 0.003F : 0.03F);
    }
};

/// The mean loss and accuracy over some examples.
struct Metrics {
    double loss = 0;
    double accuracy = 0;
};

struct EvalResult {
    Metrics metrics;
    std::vector<kernels::ExampleLoss> results;  ///< For the test set's first examples, in order.
};

class Diverged : public InputError {
public:
    using InputError::InputError;
};

/// Why the model cannot be trained, or nothing if it can.
std::optional<std::string> training_obstacle(const Model& model);

/// Trains a model from random weights. The same options give the same weights on one device,
/// however the steps are cut into calls.
class Trainer {
public:
    /// Throws an InputError if there is a training_obstacle.
    Trainer(const Model& model, DeviceKind device, std::shared_ptr<const DataSplit> split,
            const TrainingOptions& options);

    const TrainingOptions& options() const { return options_; }
    const DataSplit& split() const { return *split_; }
    int steps_done() const { return steps_done_; }
    int steps_per_epoch() const;
    void set_rate(float rate) { options_.rate = rate; }

    /// Runs up to `steps` steps, stopping at an epoch's end, and returns each batch's metrics.
    /// Throws Diverged if the loss explodes. The next call resumes an interrupted step.
    std::vector<Metrics> advance(int steps, const kernels::Interrupt& interrupt = {});

    /// Runs the slow part of `evaluate` so that it can be interrupted. Returns whether it is done.
    bool run_validation(int most, const kernels::Interrupt& interrupt = {});
    EvalResult evaluate(int most = std::numeric_limits<int>::max());

    /// The model with the weights as they are now.
    Model model() const;
    LayerParameters gradients() const { return learner_.gradients(); }

private:
    /// Examples on the device, in the order in which they are taken.
    struct DataLoader {
        const Examples* examples = nullptr;
        const float* values = nullptr;
        std::vector<kernels::Pick> picks;
        std::shared_ptr<kernels::Pick> device_picks;
        std::shared_ptr<kernels::ExampleLoss> results;
    };

    DataLoader loader_of(const Examples& examples,
                         const std::shared_ptr<const float>& values) const;
    void order_examples(DataLoader& loader, std::optional<int> epoch) const;
    Batch batch_of(const DataLoader& loader, int index) const;
    kernels::UpdateRule next_rule() const;

    Model model_;
    TrainingOptions options_;
    std::shared_ptr<const DataSplit> split_;
    std::unique_ptr<Device> device_;
    // Declared before the learner, which sizes its shards to the memory that these leave.
    std::shared_ptr<const float> training_values_;
    std::shared_ptr<const float> test_values_;
    Learner learner_;
    DataLoader training_;
    DataLoader test_;
    int steps_done_ = 0;
    int batches_evaluated_ = 0;  ///< Test batches done with the present weights.
};

}  // namespace convscope
