#include "engine/train/learner.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "engine/graph/lowering.hpp"
#include "engine/model/target.hpp"
#include "engine/runtime/batching.hpp"
#include "engine/runtime/plan/backward.hpp"
#include "kernels/cpu/matmul.hpp"

namespace convscope {
namespace {

constexpr int kShardItems = 16;
// A forward pass of this many operations takes milliseconds on a small GPU.
constexpr std::int64_t kSlowOperations = 4'000'000'000;

Plan plan_for(const Model& model, DeviceKind device, int batch) {
    return make_fitting_plan(
        model.graph, device,
        {.batch = device == DeviceKind::Cuda ? batch : std::min(batch, kShardItems),
         .with_backward = true,
         .weights_change = true});
}

bool is_slow(const Plan& plan) {
    std::int64_t operations = 0;
    for (int step = 0; step < plan.forward_steps; ++step)
        operations += plan.steps[step].operations();
    return operations > kSlowOperations;
}

}  // namespace

Learner::Learner(const Model& model, const Device& device, int batch)
    : device_(device),
      layers_(layers_of(model)),
      plan_(plan_for(model, device.kind(), batch)),
      places_(kernels::divide_up(batch, plan_.batch) * plan_.batch),
      steps_(plan_, [this](const SharedTensor& tensor,
                           const kernels::Variant* /*variant*/) { return place(tensor); }),
      is_slow_(is_slow(plan_)) {
    for (Layer& layer : layers_)
        layer.gradient =
            weight_gradient(plan_.device, lower(*plan_.graph, *layer.node, plan_.batch).value());
    add_lanes();
    add_stages(model);
}

std::vector<Learner::Layer> Learner::layers_of(const Model& model) const {
    std::vector<Layer> layers;
    for (const Node& node : model.graph->nodes) {
        const Parameters* own = parameters_of(node.op);
        if (!own) continue;
        const StoredLayer& stored = model.stored_layers.at(model.graph->tensors[node.output].name);
        Layer& layer = layers.emplace_back();
        layer.node = &node;
        layer.weights = values_from(own->weights, stored.weights);
        layer.bias = values_from(own->bias, stored.bias);
    }
    return layers;
}

Learner::Values Learner::values_from(const SharedTensor& tensor,
                                     const std::optional<StoredValues>& stored) const {
    Values values{tensor, stored ? static_cast<int>(element_count(stored->shape)) : 0};
    for (Memory* memory : {&values.weights, &values.gradients, &values.first, &values.second})
        *memory = device_.allocate<float>(values.count());
    device_.write(values.weights.get(), tensor->values);
    return values;
}

std::shared_ptr<const float> Learner::place(const SharedTensor& tensor) const {
    for (const Layer& layer : layers_) {
        if (layer.weights.first_values == tensor) return layer.weights.weights;
        if (layer.bias.first_values == tensor) return layer.bias.weights;
    }
    return device_.share(tensor->values);
}

void Learner::add_lanes() {
    std::int64_t workspace = plan_.workspace_floats;
    std::int64_t partials = 0;
    for (const Layer& layer : layers_) {
        workspace = std::max(workspace, layer.gradient.workspace_floats);
        partials += layer.gradient.parts * layer.count();
    }
    const int shards = places_ / plan_.batch;
    // Several lanes per thread balance the load better, but take longer to interrupt.
    const int each = is_slow_ ? 1 : 4;
    const int most = plan_.device == DeviceKind::Cuda
                         ? 1
                         : std::min(shards, each * kernels::cpu::thread_count());
    const auto lanes = std::clamp<std::int64_t>(
        spare_floats(plan_.device) / (plan_.arena_floats + workspace + partials), 1, most);
    for (int lane = 0; lane < lanes; ++lane) {
        lanes_.push_back({lane, device_.allocate<float>(plan_.arena_floats),
                          device_.allocate<float>(workspace)});
    }
    for (Layer& layer : layers_) {
        layer.partials = device_.allocate<float>(lanes * layer.gradient.parts * layer.count());
        if (shards > lanes) layer.totals = device_.allocate<float>(layer.count());
    }
}

void Learner::add_stages(const Model& model) {
    const auto tensor = [this](const Lane& lane, TensorId id) {
        return lane.arena.get() + plan_.offsets[id];
    };
    const auto add_step = [this](int step) {
        stages_.emplace_back([this, step](const Lane& lane, const Batch& /*shard*/) {
            steps_.run(step, lane.arena.get(), lane.workspace.get(), device_.stream());
        });
    };
    stages_.emplace_back(
        [=, this, input = model.input().layout()](const Lane& lane, const Batch& shard) {
            device_.run_each(kernels::GatherBatch{plan_.batch, input.channels, input.height,
                                                  input.width, shard.examples, shard.picks,
                                                  tensor(lane, Graph::kInput)});
        });
    for (int step = 0; step < plan_.forward_steps; ++step) add_step(step);
    const TensorId logits = logits_of(model);
    const kernels::Loss loss =
        model.card.output == OutputKind::Scores || model.card.output == OutputKind::Multilabel
            ? kernels::Loss::Logistic
            : kernels::Loss::Softmax;
    stages_.emplace_back([=, this](const Lane& lane, const Batch& shard) {
        device_.run_each(
            kernels::BatchLoss{plan_.batch, static_cast<int>(plan_.graph->tensors[logits].count()),
                               loss, 1.0F / shard.count, shard.picks, tensor(lane, logits),
                               tensor(lane, logits) + plan_.gradient_shift, shard.results});
    });
    forward_stages_ = stages_.size();

    for (const int step : route_back(plan_, Rule::Gradient, logits, Graph::kInput).steps) {
        if (plan_.steps[step].offsets.output != plan_.gradient_shift + plan_.offsets[Graph::kInput])
            add_step(step);
    }
    for (const Layer& layer : layers_) {
        stages_.emplace_back([=, this, &layer](const Lane& lane, const Batch& /*shard*/) {
            const std::int64_t part = std::int64_t{lane.index} * layer.gradient.parts;
            layer.gradient.run({.input = tensor(lane, layer.node->output) + plan_.gradient_shift,
                                .output = layer.partials.get() + part * layer.count(),
                                .workspace = lane.workspace.get(),
                                .stream = device_.stream(),
                                .forward_input = tensor(lane, layer.node->inputs[0])});
        });
    }
}

bool Learner::run_shards(const Batch& batch, std::size_t stages,
                         const kernels::Interrupt& interrupt) {
    if (std::exchange(unfinished_, batch.picks) != batch.picks) {
        shards_done_ = 0;
        for (Lane& lane : lanes_) lane.stages_done = 0;
    }
    const int shards = shards_of(batch);
    const auto lanes = static_cast<int>(lanes_.size());
    while (shards_done_ < shards) {
        const int count = std::min(lanes, shards - shards_done_);
        if (!run_lanes(batch, count, stages, interrupt)) return false;
        if (stages > forward_stages_ && shards > lanes) {
            for (const Layer& layer : layers_) {
                device_.run_each(kernels::AddParts{layer.count(), count * layer.gradient.parts,
                                                   shards_done_ == 0, layer.partials.get(),
                                                   layer.totals.get()});
            }
        }
        shards_done_ += count;
        for (Lane& lane : lanes_) lane.stages_done = 0;
    }
    unfinished_ = nullptr;
    return true;
}

/// Each lane runs at least one stage before an interrupt can stop it.
bool Learner::run_lanes(const Batch& batch, int count, std::size_t stages,
                        const kernels::Interrupt& interrupt) {
    const auto run = [&](Lane& lane) {
        const int first = (shards_done_ + lane.index) * plan_.batch;
        const Batch shard{batch.examples, batch.picks + first, batch.results + first, batch.count};
        while (lane.stages_done < stages) {
            stages_[lane.stages_done++](lane, shard);
            if (!interrupt) continue;
            // Queued GPU work cannot be cancelled, so a slow model waits for each stage.
            if (is_slow_) device_.finish();
            if (interrupt()) break;
        }
    };
    if (plan_.device == DeviceKind::Cuda || places_ == plan_.batch) {
        run(lanes_[0]);
    } else {
        std::vector<std::exception_ptr> errors(count);
#pragma omp parallel for schedule(dynamic)
        for (int lane = 0; lane < count; ++lane) {
            try {
                run(lanes_[lane]);
            } catch (...) {
                errors[lane] = std::current_exception();
            }
        }
        for (const std::exception_ptr& error : errors) {
            if (error) std::rethrow_exception(error);
        }
    }
    return std::all_of(lanes_.begin(), lanes_.begin() + count,
                       [stages](const Lane& lane) { return lane.stages_done == stages; });
}

bool Learner::learn(const Batch& batch, const kernels::UpdateRule& rule,
                    const kernels::Interrupt& interrupt) {
    if (!run_shards(batch, stages_.size(), interrupt)) return false;
    const bool is_added_up = shards_of(batch) > std::ssize(lanes_);
    for (const Layer& layer : layers_) {
        const float* partials = (is_added_up ? layer.totals : layer.partials).get();
        const int parts = is_added_up ? 1 : shards_of(batch) * layer.gradient.parts;
        for (const Values* values : {&layer.weights, &layer.bias}) {
            if (values->distinct == 0) continue;
            device_.run_each(kernels::UpdateWeights{
                rule, values->distinct, values->count() / values->distinct, parts, layer.count(),
                partials, values->weights.get(), values->gradients.get(), values->first.get(),
                values->second.get()});
            partials += values->count();
        }
    }
    return true;
}

LayerParameters Learner::read(Memory Values::* memory) const {
    const auto copy = [&](const Values& values) {
        return std::make_shared<Tensor>(
            values.first_values->shape,
            device_.read<float, Floats>((values.*memory).get(), values.count()));
    };
    LayerParameters all;
    for (const Layer& layer : layers_)
        all[layer.node->output] = {copy(layer.weights), copy(layer.bias), layer.bias.distinct > 0};
    return all;
}

}  // namespace convscope
