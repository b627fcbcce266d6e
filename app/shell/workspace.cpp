#include "app/shell/workspace.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/graph/structure.hpp"
#include "engine/profile/kernel_rows.hpp"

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

bool is_view_file(const Path& path) {
    return extension_of(path) == kViewExtension;
}

bool is_for_session(const Path& path) {
    return !is_view_file(path) && !looks_like_video(path);
}

template <class Predicate>
std::vector<Path> those_of(std::span<const Path> paths, Predicate predicate) {
    std::vector<Path> some;
    std::ranges::copy_if(paths, std::back_inserter(some), predicate);
    return some;
}

/// A saved view's model is loaded at once, in place of the default.
RunOptions first_scene_of(RunOptions launch, const ViewFlags& flags) {
    if (const std::vector<Path> files = those_of(launch.inputs, is_view_file); !files.empty()) {
        std::vector<SavedView> views = read_views(files.front());
        flags.apply_to(views);
        const SavedView& view = views.front();
        launch.model = view.model;
        launch.settings = launch.settings.over(view.model_settings);
        launch.is_partial = view.is_partial;
    }
    launch.inputs = those_of(launch.inputs, is_for_session);
    return launch;
}

/// Whether a layer, a channel, a position and a class each mean the same in both.
bool is_same_network(const Model& one, const Model& other) {
    return one.graph == other.graph && one.output() == other.output() &&
           one.class_count() == other.class_count() && one.gives_classes() == other.gives_classes();
}

}  // namespace

Workspace::Workspace(const RunOptions& launch, const ViewSettings& initial, const ViewFlags& flags)
    : document(first_scene_of(launch, flags)), settings(initial) {
    start_on_first_relu();
    document.on_new_scene([this](const Scene& before) { follow_scene(before); });
    const bool has_view = std::ranges::any_of(launch.inputs, is_view_file);
    if (has_view) document.insist(scene().model().name, launch.settings);
    if (has_view && flags.layer) select_by_name(flags.layer, flags.channel);
    ViewFlags all = flags;
    if (all.input) all.input = scene().input;  // Of a folder, its first picture.
    open_or_throw(those_of(launch.inputs, std::not_fn(is_for_session)), all);
    wait();
    if (!has_view) return;
    wait();  // For the view's edits.
    for (const std::exception_ptr& failure : {lesson.failure(), document.failure()}) {
        if (failure) std::rethrow_exception(failure);
    }
}

void Workspace::open_or_throw(std::span<const Path> paths, const ViewFlags& flags) {
    if (const auto files = those_of(paths, is_for_session); !files.empty()) document.open(files);
    if (const auto views = those_of(paths, is_view_file); !views.empty()) lesson.open(views, flags);
    if (const auto videos = those_of(paths, looks_like_video); !videos.empty())
        live.play(videos.front());
}

void Workspace::open(std::span<const Path> paths) try {
    open_or_throw(paths);
} catch (const InputError& error) {
    document.report(error);
}

void Workspace::visit_training() {
    settings.view = View::Train;
    if (training_obstacle(scene().model())) {
        before_training_ = lesson.view_now();
        document.use_model(std::string(kLenet));
    }
    training.show();
}

void Workspace::inspect() {
    if (settings.view >= View::Distort) settings.view = View::Maps;
    bring_model_back();
}

void Workspace::bring_model_back() {
    if (before_training_) lesson.return_to(std::exchange(before_training_, std::nullopt).value());
}

void Workspace::start_on_first_relu() {
    layer_ = opening_layer(scene().graph());
    channel_ = most_active_channel(layer_);
    camera = {};
    camera_move = {};
    timeline = {};
    probe.reset();
    explain.class_index.reset();
    explain.position.reset();
    explain.options.clear();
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

const Floats& Workspace::chosen_values() {
    const std::shared_ptr<const Snapshot>& snapshot = scene().snapshot;
    const std::pair place(layer_, channel_);
    if (chosen_.snapshot.lock() != snapshot || chosen_.place != place) {
        const bool is_whole = layout().is_vector() || layout().channels == 0;
        chosen_ = {
            snapshot, place,
            is_whole ? snapshot->read(layer_).values : snapshot->read_channel(layer_, channel_)};
    }
    return chosen_.values;
}

void Workspace::select_layer(TensorId tensor) {
    // Staying zoomed in on a channel through conv, ReLU and pool is how one compares them.
    if (std::ranges::count(stages_of(scene().graph(), layer_), tensor) == 0) camera = {};
    channel_ = featured_channel(tensor);
    layer_ = tensor;
    explain.position.reset();
}

void Workspace::select_channel(int channel) {
    channel_ = std::max(0, std::min(channel, layout().channels - 1));
    explain.position.reset();
}

void Workspace::step_layer(int distance) {
    select_layer(std::clamp(layer_ + distance, 0, scene().graph().tensor_count() - 1));
}

void Workspace::step_channel(int distance) {
    const std::vector<int> channels = ordered_channels();
    if (channels.empty()) return;
    const auto count = std::ssize(channels);
    const auto slot = std::ranges::find(channels, channel_) - channels.begin();
    select_channel(channels[((slot + distance) % count + count) % count]);
    camera_move.reveal_channel = true;
}

void Workspace::select_by_name(const std::optional<std::string>& layer,
                               std::optional<int> channel) {
    if (layer) select_layer(scene().model().find_layer(*layer));
    if (!channel) return;
    if (*channel >= layout().channels) {
        throw InputError(fmt::format("--channel: {} has channels 0 to {}, and no {}",
                                     scene().name(layer_), layout().channels - 1, *channel));
    }
    select_channel(*channel);
}

Unit Workspace::unit() const {
    const auto statistics = scene().snapshot->statistics(layer_);
    const int peak = statistics.empty() ? 0 : statistics[channel_].peak;
    return {layer_, channel_, explain.position.value_or(peak)};
}

void Workspace::go_to(const Unit& unit) {
    select_layer(unit.tensor);
    select_channel(unit.channel);
    explain.position = unit.position;
}

void Workspace::move_unit(int down, int right) {
    const MapLayout size = layout();
    if (size.channels == 0) return;
    if (size.is_vector())
        return select_channel((channel_ + down + right + size.channels) % size.channels);
    explain.position = (unit().position + down * size.width + right + size.plane()) % size.plane();
}

void Workspace::slide(bool slides) {
    is_sliding_ = slides;
    slides ? slide_on() : slide_timer_.cancel();
}

void Workspace::slide_on() {
    slide_timer_.start(std::chrono::milliseconds(300), [this] {
        is_sliding_ = settings.view == View::Arithmetic;
        if (!is_sliding_) return;
        move_unit(0, 1);
        slide_on();
    });
}

void Workspace::select_unit(const Probe& clicked) {
    select_channel(clicked.unit.channel);
    if (clicked.is_exact) explain.position = clicked.unit.position;
}

void Workspace::explain_class(int index) {
    explain.class_index = index;
    settings.view = View::Explain;
    if (!explain.method->prefers_class()) explain.method = find_method("gradcam");
    if (!explains_class()) explain.subject = Subject::Class;
}

bool Workspace::explains_class() const {
    if (settings.view != View::Explain || !explain.method->prefers_class()) return false;
    return explain.method->needs_class() || explain.subject == Subject::Class;
}

std::optional<ExplainRequest> Workspace::question() const {
    const bool is_on_show = settings.view == View::Explain;
    if ((!is_on_show && !explain.live_deconv) || scene().prompt) return std::nullopt;
    ExplainRequest asked{.method = is_on_show ? explain.method : find_method("deconv")};
    const ExplainMethod& method = *asked.method;
    for (const MethodOption& option : method.options) {
        if (const auto set = explain.options.find(std::string(option.name));
            set != explain.options.end())
            asked.options.insert(*set);
    }
    if (explains_class()) asked.class_index = explain.class_index;
    if (explains_class() && !scene().top.empty())
        asked.class_index = explain.class_index.value_or(scene().top.front().index);
    if (method.target == TargetKind::ClassAtLayer) {
        if (explain.subject == Subject::Channel) asked.layer = layer_;
        return asked;
    }
    if (asked.class_index && !method.needs_class()) return asked;
    asked.layer = layer_;
    asked.channel = channel_;
    if (method.input == ExplainInput::Photos) asked.photos = explain.photos;
    if (method.target == TargetKind::Unit && probe && probe->unit.tensor == layer_) {
        asked.channel = probe->unit.channel;
        if (probe->is_exact) asked.position = probe->unit.position;
    } else if (method.takes_position()) {
        asked.position = explain.position;
    }
    return asked;
}

void Workspace::update_background_work() {
    safeguard.follow();
    // With a run to look at, the other views stay with it.
    if (settings.view != View::Train && !training.has_begun()) bring_model_back();
    live.feed();
    document.pass_timer().update();
    sweeper.update(settings.view == View::Distort ? std::optional(knob) : std::nullopt);
    if (settings.view == View::Evolve && !evolution.has_begun()) evolution.reset();
    explainer.update(question());
    profiler.update(settings.view == View::Kernel ? step_making(scene().snapshot->plan(), layer_)
                                                  : std::nullopt);
}

float Workspace::strength() const {
    for (const Ablation& ablation : document.edits().ablations) {
        if (ablation.tensor == layer_ && ablation.channel == channel_) return ablation.factor;
    }
    return 1;
}

void Workspace::set_strength(float factor) {
    if (layout().channels == 0) return;
    Edits edits = document.edits();
    std::erase_if(edits.ablations, [this](const Ablation& a) {
        return a.tensor == layer_ && a.channel == channel_;
    });
    if (factor != 1)
        edits.ablations.push_back({layer_, channel_, std::clamp(factor, 0.0F, kLargestStrength)});
    document.edit(std::move(edits));
}

/// Nothing that was about the model before outlives it. Under other settings, or after the file has
/// changed, the same layer stays chosen.
void Workspace::follow_model(const Scene& before) {
    const std::optional<TensorId> same = scene().graph().find(before.name(layer_));
    const int channel = channel_;
    start_on_first_relu();
    slide(false);
    explainer.update(std::nullopt);
    sweeper.update(std::nullopt);
    profiler.restart();
    const std::string& name = scene().model().name;
    if (name != before.model().name && name != kLenet) keep_model();
    if (name != before.model().name || !same) return;
    layer_ = *same;
    select_channel(channel);
}

void Workspace::follow_scene(const Scene& before) {
    if (!is_same_network(scene().as_stored->model, before.as_stored->model)) follow_model(before);
    if (scene().input != before.input) explain.position.reset();
}

void Workspace::follow_results() {
    training.follow_scene();
    lesson.follow_scene();
    live.feed();
}

bool Workspace::poll() {
    if (!document.scheduler().poll()) return false;
    follow_results();
    return true;
}

void Workspace::wait() {
    document.wait();
    follow_results();
}

}  // namespace convscope::app
