#include "engine/model/checkpoints.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace convscope {
namespace {

bool have_same_values(const Preprocessing& one, const Preprocessing& other) {
    return std::tie(one.order, one.mean, one.deviation) ==
           std::tie(other.order, other.mean, other.deviation);
}

void inherit_preprocessing(ModelSettings& kept, const Model& before, const Model& next) {
    const Model plain = with_settings(before, {});
    const ModelSettings now = before.settings_in_force();
    const Preprocessing& stated = next.card.preprocessing;
    if (next.unstated.values ||
        (!plain.unstated.values && have_same_values(stated, plain.card.preprocessing))) {
        std::tie(kept.preset, kept.order, kept.mean, kept.deviation) =
            std::tie(now.preset, now.order, now.mean, now.deviation);
    }
    if (next.has_default_fit || stated.framing == plain.card.preprocessing.framing) {
        kept.interpolation = now.interpolation;
        if (!before.has_default_fit)
            std::tie(kept.fit, kept.resize, kept.rounding) =
                std::tie(now.fit, now.resize, now.rounding);
    }
    if (!stated.sample_range) kept.sample_range = now.sample_range;
    if (next.has_open_size && !next.is_size_stated && before.is_size_stated)
        kept.size = before.input_size();
}

}  // namespace

bool is_same_architecture(const Graph& one, const Graph& other) {
    if (!std::ranges::equal(one.tensors, other.tensors, {}, &TensorDesc::name, &TensorDesc::name))
        return false;
    bool is_head = true;
    for (auto i = std::ssize(one.nodes) - 1; i >= 0; --i) {
        const Node& node = one.nodes[i];
        const Node& twin = other.nodes[i];
        if (node.op.index() != twin.op.index() || node.inputs != twin.inputs) return false;
        if (!has_filters(node.op) || std::exchange(is_head, false)) continue;
        if (parameters_of(node.op)->weights->shape != parameters_of(twin.op)->weights->shape)
            return false;
    }
    return one.tensors[Graph::kInput].layout().channels ==
           other.tensors[Graph::kInput].layout().channels;
}

ModelSettings inherited_settings(const Model& before, const ModelSettings& given,
                                 const Model& next) {
    ModelSettings kept;
    if (before.takes_images() && next.takes_images()) inherit_preprocessing(kept, before, next);
    const ModelSettings own = next.card_beside();
    if (!own.output_name && !own.output) {
        const ModelSettings chosen = given.over(before.card_beside());
        std::tie(kept.output_name, kept.output) = std::tie(chosen.output_name, chosen.output);
    }
    if (!own.task && !own.head && next.task == Task::Unknown &&
        before.output_count() == next.output_count()) {
        const ModelSettings chosen = before.settings_in_force();
        std::tie(kept.task, kept.head) = std::tie(chosen.task, chosen.head);
    }
    if (before.held.size() == next.held.size()) kept.inputs = given.inputs;
    return kept.since(next.settings_in_force());
}

ModelSettings inherited_labels(const Model& before, const ModelSettings& given, const Model& next) {
    const Labels& labels = before.card.labels;
    // ImageNet's names, if taken unasked, were confirmed for those weights alone.
    const bool were_inferred = before.imagenet_output && !given.labels_file && !given.labels;
    if (were_inferred || labels == next.card.labels || !next.gives_classes() ||
        before.class_count() != next.class_count())
        return {};
    if (next.card.labels != Labels{} && next.card.labels != with_settings(before, {}).card.labels)
        return {};
    const ModelSettings now = before.settings_in_force();
    if (now.labels_file) return {.labels_file = now.labels_file};
    return {.labels = labels};
}

}  // namespace convscope
