#include "engine/data/features.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/graph/last_maps.hpp"
#include "engine/graph/rectifiers.hpp"
#include "engine/model/target.hpp"
#include "engine/model/tasks/detection.hpp"
#include "engine/model/tasks/embedding.hpp"

namespace convscope {
namespace {

/// Within a hundredth of the range of either end.
Saturation near_ends(float low, float high, bool counts_low) {
    const float margin = 0.01F * (high - low);
    return {counts_low ? low + margin : -INFINITY, high - margin};
}

std::optional<Saturation> saturation_of_function(const kernels::UnaryOp& unary) {
    using enum kernels::Function;
    switch (unary.function) {
        case Sigmoid:
        case HardSigmoid: return near_ends(0, 1, true);
        case Tanh:
        case Softsign: return near_ends(-1, 1, true);
        case ScaledTanh: return near_ends(-std::abs(unary.alpha), std::abs(unary.alpha), true);
        case Clip:
            if (!(unary.high - unary.low < 1e30F)) return std::nullopt;
            return near_ends(unary.low, unary.high, unary.low != 0);
        case Quantise:
            return near_ends((unary.low - unary.beta) * unary.alpha,
                             (unary.high - unary.beta) * unary.alpha, unary.low != unary.beta);
        default: return std::nullopt;
    }
}

}  // namespace

TensorId embedding_layer(const Model& model) {
    const Graph& graph = *model.graph;
    if (model.task == Task::Embed) return embedding_tensor(model);
    if (model.detector)
        return last_shared_maps(graph, detection_tensors(model)).value_or(model.output());
    if (!model.gives_classes()) return model.output();
    for (TensorId tensor = logits_of(model); tensor != Graph::kInput;) {
        const Node& node = *graph.producer(tensor);
        tensor = std::ranges::max(node.inputs);
        if (has_filters(node.op)) return tensor;
    }
    return model.output();
}

void dequantise(Floats& values, const TensorDesc& tensor) {
    if (const auto& grid = tensor.quantisation) {
        for (float& value : values) value = (value - grid->zero_point) * grid->scale;
    }
}

void pool_channels(std::span<const float> maps, Pooling pooling, std::span<float> pooled) {
    for (std::size_t channel = 0; channel < pooled.size(); ++channel) {
        const std::size_t plane = maps.size() / pooled.size();
        const auto map = maps.subspan(channel * plane, plane);
        const double mean = std::reduce(map.begin(), map.end(), 0.0) / static_cast<double>(plane);
        const bool is_mean = pooling == Pooling::Mean || std::isnan(mean);
        pooled[channel] = is_mean ? static_cast<float>(mean) : std::ranges::max(map);
    }
}

std::optional<Saturation> saturation_of(const Graph& graph, TensorId tensor) {
    float gain = 1;
    for (const Node* node = graph.producer(tensor); node; node = graph.producer(node->inputs[0])) {
        const std::optional<TensorId> levels = levels_of(graph, node->output);
        if (const auto* unary = graph.made_by<op::Unary>(levels.value_or(node->output))) {
            const std::optional<Saturation> own = saturation_of_function(unary->unary_op);
            return own ? std::optional(Saturation{gain * own->below, gain * own->above}) : own;
        }
        // LeCun's 1.7159 tanh(x) is often written as two operators.
        const auto* binary = std::get_if<op::Binary>(&node->op);
        const bool scales = binary != nullptr && binary->arithmetic == kernels::Arithmetic::Mul &&
                            parameter_count(*node) == 0 && constant_operand(*node) > 0.0F;
        if (scales) gain *= constant_operand(*node).value_or(1);
        if (!scales && !is_one_of<op::Reshape, op::MaxPool>(node->op)) break;
    }
    return std::nullopt;
}

void add_use(std::span<const float> maps, const std::optional<Saturation>& saturation,
             std::span<ChannelUse> channels) {
    const Saturation ends = saturation.value_or(Saturation{NAN, NAN});
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
        const std::size_t plane = maps.size() / channels.size();
        int active = 0;
        int saturated = 0;
        for (const float value : maps.subspan(channel * plane, plane)) {
            active += value != 0 ? 1 : 0;
            saturated += value <= ends.below || value >= ends.above ? 1 : 0;
        }
        channels[channel].active += active / static_cast<double>(plane);
        channels[channel].saturated += saturated / static_cast<double>(plane);
    }
}

}  // namespace convscope
