#include "app/core/selection.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/explain/methods/registry.hpp"
#include "engine/graph/structure.hpp"
#include "engine/model/checkpoints.hpp"

namespace convscope::app {
namespace {

/// The first filters' maps, at their activation if they have one.
TensorId opening_layer(const Graph& graph) {
    const auto first = std::ranges::find_if(graph.nodes, [](const Node& node) {
        return has_filters(node.op) || is_rectifier(node.op);
    });
    if (first == graph.nodes.end()) return graph.tensor_count() - 1;
    for (const TensorId stage : stages_of(graph, first->output)) {
        if (stage != Graph::kInput && is_rectifier(graph.producer(stage)->op)) return stage;
    }
    return first->output;
}

}  // namespace

Selection::Selection(Document& document, const ViewSettings& settings)
    : class_method(find_method("gradcam")), document_(document), settings_(settings) {
    start_on_first_relu();
}

void Selection::follow_model(const Scene& before) {
    const std::optional<TensorId> same = scene().graph().find(before.name(layer_));
    const Place earlier = place();
    const std::optional<int> earlier_class = class_index;
    const bool is_checkpoint = is_same_architecture(scene().graph(), before.graph());
    start_on_first_relu();
    if (!same || (!is_checkpoint && scene().model().name != before.model().name)) return;
    layer_ = *same;
    has_chosen_layer_ = earlier.is_chosen;
    select_channel(earlier.channel);
    if (!is_checkpoint) return;
    if (before.layout(layer_) == layout()) return_to(earlier);
    if (before.model().class_count() == scene().model().class_count()) class_index = earlier_class;
}

void Selection::return_to(const Place& place) {
    layer_ = place.layer;
    channel_ = place.channel;
    position = place.position;
    camera = place.camera;
    has_chosen_layer_ = place.is_chosen;
}

const Selection::Values& Selection::chosen_values() {
    const std::shared_ptr<const Snapshot>& snapshot = scene().snapshot;
    const bool is_whole = layout().is_vector() || layout().channels == 0;
    const int slice = layout().slice_at(depth);
    const std::tuple place(layer_, is_whole ? 0 : channel_, slice);
    if (read_from_.lock() == snapshot && read_at_ == place) return chosen_;
    chosen_.values =
        is_whole ? snapshot->read(layer_).values : snapshot->read_channel(layer_, channel_, slice);
    if (is_whole || layout().depth > 1) {
        kernels::cpu::channel_statistics(
            chosen_.values.data(), 1, static_cast<int>(chosen_.values.size()), &chosen_.statistics);
    } else {
        chosen_.statistics = snapshot->statistics(layer_)[channel_];
    }
    read_from_ = snapshot;
    read_at_ = place;
    return chosen_;
}

ExplainRequest Selection::request_for(const ExplainMethod& method) const {
    ExplainRequest request{&method, layer_, channel_};
    if (method.target == TargetKind::Unit && probe && probe->unit.tensor == layer_) {
        request.channel = probe->unit.channel;
        if (probe->is_exact) request.position = probe->unit.position;
    } else if (method.takes_position()) {
        request.position = position;
    }
    return request;
}

bool Selection::can_overlay() const {
    return scene().picture && placement_on_input(scene().graph(), layer_);
}

void Selection::start_on_first_relu() {
    layer_ = opening_layer(scene().graph());
    has_chosen_layer_ = false;
    channel_scores.reset();
    channel_ = most_active_channel(layer_);
    camera = {};
    camera_move = {};
    timeline = {};
    probe.reset();
    class_index.reset();
    task = {};
    position.reset();
    cover_side = occlusion_side(scene().model());
}

const ChannelScores* Selection::scores_in_use() const {
    const bool fit = channel_scores && channel_scores->layer == layer_ &&
                     channel_scores->order == settings_.order;
    return fit ? channel_scores.get() : nullptr;
}

std::vector<int> Selection::ordered_channels() const {
    const auto statistics = scene().snapshot->statistics(layer_);
    std::vector<int> channels(statistics.size());
    std::iota(channels.begin(), channels.end(), 0);
    if (const ChannelScores* scores = scores_in_use())
        std::ranges::stable_sort(channels, std::greater{},
                                 [=](int channel) { return scores->values[channel]; });
    if (settings_.order != Order::Peak && settings_.order != Order::Mean) return channels;
    std::ranges::stable_sort(channels, std::greater{}, [&](int channel) {
        return settings_.order == Order::Peak ? statistics[channel].max : statistics[channel].mean;
    });
    return channels;
}

int Selection::most_active_channel(TensorId tensor) const {
    // Judged at the last stage, so that all of a block's stages agree. Of maps, the one with the
    // most contrast says more than one that is high everywhere.
    const auto statistics = scene().snapshot->statistics(stages_of(scene().graph(), tensor).back());
    const auto liveliest = std::ranges::max_element(statistics, {},
                                                    scene().layout(tensor).is_vector()
                                                        ? &ChannelStatistics::max
                                                        : &ChannelStatistics::deviation);
    return static_cast<int>(liveliest - statistics.begin());
}

int Selection::featured_channel(TensorId tensor) const {
    const bool is_same_feature = std::ranges::count(stages_of(scene().graph(), layer_), tensor) > 0;
    return is_same_feature ? channel_ : most_active_channel(tensor);
}

void Selection::use_class_method(std::string_view name) {
    for (const ExplainMethod& method : explain_methods()) {
        if (method.name == name && method.explains_class_of_input()) class_method = &method;
    }
}

void Selection::select_box(int rank) {
    task.box = rank;
    class_index.reset();
    const std::optional<Unit> cell = task.chosen_cell(scene());
    if (!cell || !has_maps(scene().graph(), cell->tensor)) return;
    go_to(*cell);
    camera_move.reveal_channel = true;
}

void Selection::select_layer(TensorId tensor) {
    // Staying zoomed in on a channel through conv, ReLU and pool is how one compares them.
    if (std::ranges::count(stages_of(scene().graph(), layer_), tensor) == 0) camera = {};
    channel_ = featured_channel(tensor);
    layer_ = tensor;
    has_chosen_layer_ = true;
    position.reset();
}

void Selection::select_channel(int channel) {
    channel_ = std::max(0, std::min(channel, layout().channels - 1));
    position.reset();
}

void Selection::step_layer(int distance) {
    select_layer(std::clamp(layer_ + distance, 0, scene().graph().tensor_count() - 1));
}

void Selection::step_channel(int distance) {
    const std::vector<int> channels = ordered_channels();
    if (channels.empty()) return;
    const auto count = std::ssize(channels);
    const auto slot = std::ranges::find(channels, channel_) - channels.begin();
    select_channel(channels[((slot + distance) % count + count) % count]);
    camera_move.reveal_channel = true;
}

void Selection::select_by_name(const std::optional<std::string>& layer,
                               std::optional<int> channel) {
    if (layer) select_layer(scene().model().find_layer(*layer));
    if (!channel) return;
    if (*channel >= layout().channels) {
        throw InputError(fmt::format("--channel: {} has channels 0 to {}, and no {}",
                                     scene().label(layer_), layout().channels - 1, *channel));
    }
    select_channel(*channel);
}

Unit Selection::unit() const {
    const auto statistics = scene().snapshot->statistics(layer_);
    const int peak = statistics.empty() ? 0 : statistics[channel_].peak;
    return {layer_, channel_, position.value_or(peak)};
}

void Selection::go_to(const Unit& unit) {
    select_layer(unit.tensor);
    select_channel(unit.channel);
    // A class token has no place on the map.
    if (unit.position >= layout().plane()) return;
    position = unit.position;
    const int slice = unit.position / layout().slice();
    if (slice != layout().slice_at(depth)) depth = (slice + 0.5F) / layout().depth;
}

void Selection::move_unit(int down, int right) {
    const MapLayout size = layout();
    if (size.channels == 0) return;
    if (size.is_vector())
        return select_channel((channel_ + down + right + size.channels) % size.channels);
    position = (unit().position + down * size.width + right + size.plane()) % size.plane();
}

void Selection::select_unit(const Probe& clicked) {
    select_channel(clicked.unit.channel);
    if (clicked.is_exact) position = clicked.unit.position;
}

void Selection::resize_cover(int side) {
    const MapLayout input = scene().layout(Graph::kInput);
    cover_side = std::clamp(side, 1, std::max(input.width, input.height));
    Edits edits = document_.edits();
    if (!edits.cover || edits.cover->side == cover_side) return;
    const int shift = edits.cover->side / 2 - cover_side / 2;
    edits.cover = {edits.cover->top + shift, edits.cover->left + shift, cover_side};
    document_.edit(std::move(edits));
}

void Selection::step_cover(int notches) {
    const std::optional<kernels::Square>& cover = document_.edits().cover;
    const int side = cover ? cover->side : cover_side;
    resize_cover(side + notches * std::max(side / 7, 1));
}

float Selection::strength() const {
    for (const Ablation& ablation : document_.edits().ablations) {
        if (ablation.tensor == layer_ && ablation.channel == channel_) return ablation.factor;
    }
    return 1;
}

void Selection::set_strength(float factor) {
    if (layout().channels == 0) return;
    Edits edits = document_.edits();
    std::erase_if(edits.ablations, [this](const Ablation& a) {
        return a.tensor == layer_ && a.channel == channel_;
    });
    if (factor != 1)
        edits.ablations.push_back({layer_, channel_, std::clamp(factor, 0.0F, kLargestStrength)});
    document_.edit(std::move(edits));
}

}  // namespace convscope::app
