#include "app/core/channel_scorer.hpp"

#include <cmath>

#include "engine/explain/backprop.hpp"

namespace convscope::app {
namespace {

/// The L2 distance between each channel's maps in the two passes.
std::vector<float> channel_changes(const Scene& scene, TensorId layer) {
    const Floats here = scene.snapshot->read(layer).values;
    const Floats there = scene.other.value().snapshot->read(layer).values;
    const ValueOrder order = scene.graph().tensors[layer].order();
    std::vector<float> sums(order.channels);
    for (int i = 0; i < std::ssize(here); ++i)
        sums[order.channel_at(i)] += (here[i] - there[i]) * (here[i] - there[i]);
    for (float& sum : sums) sum = std::sqrt(sum);
    return sums;
}

}  // namespace

std::optional<int> class_to_sort_by(const Scene& scene, const Selection& selection) {
    if (scene.top.empty()) return std::nullopt;
    return selection.class_index.value_or(scene.top.front().index);
}

ChannelScorer::ChannelScorer(Document& document, Selection& selection)
    : document_(document), selection_(selection), task_(document.scheduler()) {
    task_.on_news = [this] {
        const Key& key = task_.key().value();
        const bool is_of_this_network = &key.scene->graph() == &document_.scene()->graph();
        selection_.channel_scores =
            task_.error().empty() && is_of_this_network ? task_.result() : nullptr;
        if (!task_.error().empty())
            document_.post(
                {.text = "The channels cannot be sorted so: " + task_.error(), .is_brief = true});
    };
}

void ChannelScorer::update(Order order) {
    const std::shared_ptr<const Scene>& scene = document_.scene();
    const std::optional<int> index = class_to_sort_by(*scene, selection_);
    if (order == Order::Class ? !index : order != Order::Change || !scene->other) {
        selection_.channel_scores.reset();
        return task_.reset();
    }
    const Key key{order, selection_.layer(), order == Order::Class ? index.value_or(0) : 0, scene};
    // A video would otherwise cancel every request before it had anything to show.
    if (task_.is_running()) return;
    task_.request(key, [&] {
        return [key, context = document_.explain_context()](const TaskControl&) -> Task::Step {
            ChannelScores scores{key.layer, key.order};
            if (key.order == Order::Change) {
                scores.meaning = "L2 distance from " + key.scene->other.value().title;
                scores.values = channel_changes(*key.scene, key.layer);
            } else {
                context->ablate(key.scene->edits.ablations);
                scores.meaning = "Contribution to " + key.scene->model().label(key.class_index);
                scores.values = channel_contributions(*context, key.scene->fed->tensor(), key.layer,
                                                      logit_of(context->model(), key.class_index));
            }
            for (float& value : scores.values) value = std::isnan(value) ? INFINITY : value;
            return {std::make_shared<ChannelScores>(std::move(scores))};
        };
    });
}

}  // namespace convscope::app
