#include "engine/train/trainer.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include <fmt/core.h>

#include "engine/graph/structure.hpp"
#include "kernels/common/random.hpp"

namespace convscope {
namespace {

// Chance among ten classes gives a loss of 2.3, or 6.9 with a sigmoid for each class.
constexpr double kRunawayLoss = 100;

/// Initialises the weights uniformly, with variance 1 / fan-in, or 2 / fan-in before a rectifier
/// (He et al., 2015). Biases start at zero.
Model with_random_weights(Model model, int seed) {
    if (const auto obstacle = training_obstacle(model)) throw InputError(*obstacle);
    const Graph& graph = *model.graph;
    LayerParameters layers;
    for (const Node& node : graph.nodes) {
        const Parameters* own = parameters_of(node.op);
        if (!own) continue;
        const bool is_rectified = std::ranges::any_of(
            graph.consumers(node.output), [](const Node* next) { return is_rectifier(next->op); });
        const auto outputs = std::ssize(own->bias->values);
        const float bound =
            std::sqrt((is_rectified ? 6.0F : 3.0F) * outputs / std::ssize(own->weights->values));
        const auto distinct =
            element_count(model.stored_layers.at(graph.tensors[node.output].name).weights.shape);
        kernels::Random random = kernels::Random{}.branch(seed).branch(-node.output);
        Tensor weights = Tensor::with_shape(own->weights->shape);
        for (std::int64_t i = 0; i < std::ssize(weights.values); ++i)
            weights.values[i] =
                i < distinct ? bound * (2 * random.share() - 1) : weights.values[i - distinct];
        layers[node.output] = {std::make_shared<Tensor>(std::move(weights)),
                               std::make_shared<Tensor>(Shape{outputs}, Floats(outputs, 0.0F)),
                               own->has_bias};
    }
    model.graph = with_parameters(graph, layers);
    return model;
}

Metrics metrics_of(std::span<const kernels::ExampleLoss> results, const kernels::Pick* picks) {
    Metrics sums;
    for (const kernels::ExampleLoss& result : results) {
        sums.loss += result.loss;
        sums.accuracy += result.predicted == (picks++)->label ? 1 : 0;
    }
    const auto count = static_cast<double>(results.size());
    return {sums.loss / count, sums.accuracy / count};
}

}  // namespace

std::optional<std::string> training_obstacle(const Model& model) {
    const auto refusal = [&](std::string_view why) {
        return fmt::format("{} cannot be trained here: {}", model.card.title, why);
    };
    if (model.card.is_embedding)
        return refusal(
            "its output is an embedding; if those are classes, give --output-kind logits");
    if (!model.takes_images() || !model.gives_classes() || model.output_count() < 2)
        return refusal("it does not sort pictures into classes");
    if (model.parameter_count() > kMostTrainedParameters)
        return refusal(fmt::format("it has more than {} million parameters",
                                   kMostTrainedParameters / 1'000'000));
    for (const Node& node : model.graph->nodes) {
        const std::string& name = model.graph->tensors[node.output].name;
        if (parameters_of(node.op) && !model.stored_layers.contains(name))
            return refusal(fmt::format(
                "'{}' is no Conv or Gemm with float weights in the model's file", name));
    }
    if (model.stored_layers.empty()) return refusal("it has no weights");
    if (!model.source) return refusal("its side files cannot all be read, or hold over 256 MiB");
    return std::nullopt;
}

Trainer::Trainer(const Model& model, DeviceKind device, std::shared_ptr<const DataSplit> split,
                 const TrainingOptions& options)
    : model_(with_random_weights(model, options.seed)),
      options_(options),
      split_(std::move(split)),
      device_(make_device(device)),
      training_values_(device_->share(split_->training.values)),
      test_values_(device_->share(split_->test.values)),
      learner_(model_, *device_,
               std::min(options.batch, std::max(split_->training.count(), split_->test.count()))),
      training_(loader_of(split_->training, training_values_)),
      test_(loader_of(split_->test, test_values_)) {
    order_examples(test_, std::nullopt);
    // The card must record the preprocessing that these weights were trained with.
    if (split_->framing) {
        model_.card.preprocessing.framing = *split_->framing;
        model_.unstated.fit = false;
    }
    if (!split_->class_names.empty()) model_.card.labels = {split_->class_names};
}

int Trainer::steps_per_epoch() const {
    return kernels::divide_up(split_->training.count(), options_.batch);
}

Trainer::DataLoader Trainer::loader_of(const Examples& examples,
                                       const std::shared_ptr<const float>& values) const {
    const std::size_t places =
        std::size_t{1} * kernels::divide_up(examples.count(), options_.batch) * learner_.places();
    return {&examples, values.get(), std::vector<kernels::Pick>(places),
            device_->allocate<kernels::Pick>(places),
            device_->allocate<kernels::ExampleLoss>(places)};
}

/// Orders the loader's examples. For a training epoch, they are shuffled and randomly shifted.
void Trainer::order_examples(DataLoader& loader, std::optional<int> epoch) const {
    kernels::Random random = kernels::Random{}.branch(options_.seed).branch(epoch.value_or(0));
    std::vector<int> order(loader.examples->count());
    std::iota(order.begin(), order.end(), 0);
    const int reach = epoch ? options_.shift : 0;
    for (int i = 0; i < std::ssize(order); ++i) {
        if (epoch) std::swap(order[i], order[i + random.below(loader.examples->count() - i)]);
        loader.picks[i / options_.batch * learner_.places() + i % options_.batch] = {
            order[i], loader.examples->labels[order[i]], random.within(reach),
            random.within(reach)};
    }
    device_->write(loader.device_picks.get(), loader.picks);
}

Batch Trainer::batch_of(const DataLoader& loader, int index) const {
    const int first = index * learner_.places();
    return {loader.values, loader.device_picks.get() + first, loader.results.get() + first,
            std::min(options_.batch, loader.examples->count() - index * options_.batch)};
}

kernels::UpdateRule Trainer::next_rule() const {
    using kernels::UpdateRule;
    const double progress =
        options_.epochs ? 1.0 * steps_done_ / *options_.epochs / steps_per_epoch() : 0;
    const auto filled = [this](double decay) {
        return static_cast<float>(1 - std::pow(decay, steps_done_ + 1));
    };
    return {
        options_.optimiser,
        static_cast<float>(options_.first_rate() * (1 + std::cos(std::numbers::pi * progress)) / 2),
        options_.momentum, filled(UpdateRule::kAdamFirst), filled(UpdateRule::kAdamSecond)};
}

std::vector<Metrics> Trainer::advance(int steps, const kernels::Interrupt& interrupt) {
    const int first = steps_done_ % steps_per_epoch();
    if (first == 0) order_examples(training_, steps_done_ / steps_per_epoch());
    const int most = std::min(steps, steps_per_epoch() - first);
    for (steps = 0; steps < most; ++steps, ++steps_done_) {
        if (!learner_.learn(batch_of(training_, first + steps), next_rule(), interrupt)) break;
        batches_evaluated_ = 0;
    }

    const int places = learner_.places();
    const auto results = device_->read(batch_of(training_, first).results, steps * places);
    std::vector<Metrics> metrics;
    for (int i = 0; i < steps; ++i) {
        const auto own =
            std::span(results).subspan(i * places, batch_of(training_, first + i).count);
        const double loss =
            metrics.emplace_back(metrics_of(own, &training_.picks[(first + i) * places])).loss;
        if (loss < kRunawayLoss) continue;
        throw Diverged(fmt::format(
            "training diverged at step {}: the loss reached {:.3g}; try a lower rate than {}",
            steps_done_ - steps + i + 1, loss, options_.first_rate()));
    }
    return metrics;
}

bool Trainer::run_validation(int most, const kernels::Interrupt& interrupt) {
    const int batches = kernels::divide_up(std::min(most, split_->test.count()), options_.batch);
    for (; batches_evaluated_ < batches; ++batches_evaluated_) {
        if (!learner_.evaluate(batch_of(test_, batches_evaluated_), interrupt)) return false;
    }
    return true;
}

EvalResult Trainer::evaluate(int most) {
    run_validation(most);
    const auto results = device_->read(test_.results.get(), batches_evaluated_ * learner_.places());
    EvalResult evaluation;
    std::vector<kernels::Pick> picks;
    for (int i = 0; i < std::ssize(results) && std::ssize(picks) < most; ++i) {
        if (test_.picks[i].label == kernels::Pick::kFiller) continue;
        picks.push_back(test_.picks[i]);
        evaluation.results.push_back(results[i]);
    }
    evaluation.metrics = metrics_of(evaluation.results, picks.data());
    if (!std::isfinite(evaluation.metrics.loss))
        throw Diverged(fmt::format("training diverged by step {}: the test's loss is not finite",
                                   steps_done_));
    return evaluation;
}

Model Trainer::model() const {
    Model now = model_;
    now.graph = with_parameters(*model_.graph, learner_.weights());
    for (const Node& node : now.graph->nodes) {
        const Parameters* own = parameters_of(node.op);
        if (!own) continue;
        const Floats& weights = own->weights->values;
        now.fingerprint = now.fingerprint * 31 + std::hash<std::string_view>{}(
                                                     {reinterpret_cast<const char*>(weights.data()),
                                                      weights.size() * sizeof(float)});
    }
    now.card.training_data = fmt::format("{} examples, in {} steps of {} with convscope's trainer",
                                         split_->training.count(), steps_done_, options_.batch);
    now.card.accuracy.clear();
    return now;
}

}  // namespace convscope
