#include "app/state/workspace.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/graph/description.hpp"

namespace convscope::app {

Workspace::Workspace(const Launch& launch, const ViewSettings& initial)
    : session(launch), settings(initial) {
    start_on_first_relu();
}

void Workspace::start_on_first_relu() {
    const Graph& graph = scene().graph();
    const auto is_relu = [&](const Node& node) {
        return graph.made_by<op::Relu>(node.output) != nullptr;
    };
    const auto relu = std::ranges::find_if(graph.nodes, is_relu);
    layer_ = relu == graph.nodes.end() ? graph.tensor_count() - 1 : relu->output;
    channel_ = most_active_channel(layer_);
    camera = {};
}

std::vector<int> Workspace::ordered_channels() const {
    const auto statistics = scene().snapshot->statistics(layer_);
    std::vector<int> channels(statistics.size());
    std::iota(channels.begin(), channels.end(), 0);
    if (settings.order == Order::Index) return channels;
    std::ranges::stable_sort(channels, std::greater{}, [&](int channel) {
        return settings.order == Order::Peak ? statistics[channel].max : statistics[channel].mean;
    });
    return channels;
}

int Workspace::most_active_channel(TensorId tensor) const {
    // Judged at the last stage, so that all of a block's stages agree. Of maps, the one with the
    // most contrast says more than one that is high everywhere.
    const auto statistics = scene().snapshot->statistics(stages_of(scene().graph(), tensor).back());
    const auto liveliest = std::ranges::max_element(statistics, {},
                                                    scene().layout(tensor).is_vector()
                                                        ? &ChannelStatistics::max
                                                        : &ChannelStatistics::deviation);
    return static_cast<int>(liveliest - statistics.begin());
}

int Workspace::featured_channel(TensorId tensor) const {
    const bool is_same_feature = std::ranges::count(stages_of(scene().graph(), layer_), tensor) > 0;
    return is_same_feature ? channel_ : most_active_channel(tensor);
}

void Workspace::select_layer(TensorId tensor) {
    // Staying zoomed in on a channel through conv, ReLU and pool is how one compares them.
    if (std::ranges::count(stages_of(scene().graph(), layer_), tensor) == 0) camera = {};
    channel_ = featured_channel(tensor);
    layer_ = tensor;
}

void Workspace::select_channel(int channel) {
    channel_ = std::max(0, std::min(channel, layout().channels - 1));
}

void Workspace::step_layer(int distance) {
    select_layer(std::clamp(layer_ + distance, 0, scene().graph().tensor_count() - 1));
}

void Workspace::step_channel(int distance) {
    const std::vector<int> channels = ordered_channels();
    if (channels.empty()) return;
    const auto count = std::ssize(channels);
    const auto slot = std::ranges::find(channels, channel_) - channels.begin();
    channel_ = channels[((slot + distance) % count + count) % count];
    camera_move.reveal_channel = true;
}

void Workspace::select_by_name(const std::optional<std::string>& layer,
                               std::optional<int> channel) {
    const Graph& graph = scene().graph();
    if (layer) {
        const std::optional<TensorId> tensor = graph.find(*layer);
        if (!tensor) {
            const auto names = graph.tensors | std::views::transform(&TensorInfo::name);
            throw InputError(fmt::format("--layer: {} has no tensor '{}'; it has {}",
                                         scene().model().name, *layer, fmt::join(names, ", ")));
        }
        select_layer(*tensor);
    }
    if (!channel) return;
    if (*channel >= layout().channels) {
        throw InputError(fmt::format("--channel: {} has channels 0 to {}, and no {}",
                                     scene().name(layer_), layout().channels - 1, *channel));
    }
    select_channel(*channel);
}

bool Workspace::poll() {
    const auto model_before = scene().loaded;
    if (!session.poll()) return false;
    if (scene().loaded != model_before) start_on_first_relu();
    return true;
}

}  // namespace convscope::app
