#include "app/shell/workspace.hpp"

#include <algorithm>
#include <utility>

#include "app/core/format.hpp"
#include "app/shell/menus.hpp"
#include "app/views/registry.hpp"
#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/relative_path.hpp"
#include "engine/base/temporary_folder.hpp"
#include "engine/data/class_finder.hpp"
#include "engine/explain/methods/registry.hpp"
#include "engine/model/checkpoints.hpp"

namespace convscope::app {
namespace {

bool is_for_document(const Path& path) {
    return !holds_views(path) && !looks_like_video(path);
}

template <class Predicate>
std::vector<Path> those_of(std::span<const Path> paths, Predicate predicate) {
    std::vector<Path> some;
    std::ranges::copy_if(paths, std::back_inserter(some), predicate);
    return some;
}

/// A saved view's model is loaded at once, in place of the default.
RunOptions first_scene_of(RunOptions options, const ViewFlags& flags) {
    if (const std::vector<Path> files = those_of(options.inputs, holds_views); !files.empty()) {
        std::vector<SavedView> views = read_views(files.front());
        flags.apply_to(views);
        const SavedView& view = views.front();
        options.model = view.model;
        options.settings = options.settings.over(view.model_settings);
        options.is_partial = view.is_partial;
    }
    options.inputs = those_of(options.inputs, is_for_document);
    return options;
}

/// Whether a layer, a channel, a position and a class each mean the same in both.
bool is_same_network(const Model& one, const Model& other) {
    return one.graph == other.graph && one.output() == other.output() && one.task == other.task &&
           one.class_count() == other.class_count() && one.gives_classes() == other.gives_classes();
}

}  // namespace

Workspace::Workspace(const RunOptions& options, ViewSettings initial, const ViewFlags& flags)
    : document(first_scene_of(options, flags)), settings(std::move(initial)) {
    for (const ViewType& type : view_types()) views_.push_back({&type, type.make(context())});
    add_menus(*this);
    folds.follow(scene().as_stored->model.graph);
    lesson.watch_drawing();
    watch_weights();
    track_edits();
    document.on_new_scene([this](const Scene& before) { follow_scene(before); });
    const bool has_view = std::ranges::any_of(options.inputs, holds_views);
    if (has_view) document.insist(scene().model().name, options.settings);
    if (has_view && flags.layer) selection.select_by_name(flags.layer, flags.channel);
    ViewFlags all = flags;
    if (flags.class_name) all.class_index = class_meant_by(scene().model(), *flags.class_name);
    if (all.input) all.input = scene().input;  // Of a folder, its first picture.
    open_or_throw(those_of(options.inputs, std::not_fn(is_for_document)), all);
    wait();
    if (!has_view) {
        apply(all);
    } else {
        wait();  // For the view's edits.
        for (const std::exception_ptr& failure : {lesson.failure(), document.failure()}) {
            if (failure) std::rethrow_exception(failure);
        }
    }
    if (!options.ablations.empty()) {
        Edits edits = document.edits();
        edits.ablations = ablations_in(scene().model(), options.ablations);
        document.edit(std::move(edits));
        wait();
    }
    for (const int track : {edits_track_, settings_track_}) history.forget(track);
    opening_ = options.inputs;
    if (!has_view && extension_of(options.model) == ".onnx") opening_.emplace_back(options.model);
    note_opened();
}

void Workspace::track_edits() {
    const auto once_arranged = [this] {
        return lesson.is_arriving() ? std::nullopt : std::optional(document.revision());
    };
    edits_track_ = history.track<Edits>({once_arranged, [this] { return document.edits(); },
                                         [this](const Edits& edits) { document.edit(edits); }});
    // Settings may be refused, so they count once they are on show.
    settings_track_ = history.track<ModelSettings>(
        {[=, this] { return document.is_waiting() ? std::nullopt : once_arranged(); },
         [this] { return document.shown_settings(); },
         [this](const ModelSettings& chosen) { document.use_settings(chosen); }});
    LiveFeed& live = document.live();
    drawing_track_ = history.track<std::vector<Stroke>>(
        {[&live] { return live.revision(); }, [&live] { return live.drawing().strokes(); },
         [&live](const std::vector<Stroke>& strokes) { live.draw() = Drawing(strokes); }});
    lesson_editor.watch();
}

void Workspace::note_arrival(bool drops_own_edits) {
    if (!drops_own_edits) history.pass_over(edits_track_);
    history.pass_over(settings_track_);
    history.pass_over(drawing_track_);
}

void Workspace::watch_weights() {
    safeguard.watch({kWeightsWork, "Your edits to the weights", "The network, as an ONNX file",
                     [this] { return document.has_unsaved_weights(); },
                     [this] {
                         return counted(std::ssize(document.edits().weights), "weight") + " · " +
                                scene().model().card.title;
                     },
                     [this] { commands.run("model.save"); }});
    document.guard_weights([this](Document::Reply go_on) {
        safeguard.before("opening another model", {kWeightsWork}, std::move(go_on));
    });
}

void Workspace::apply(const ViewFlags& flags) {
    selection.select_by_name(flags.layer, flags.channel);
    selection.class_index = flags.class_index;
    SavedFields fields;
    flags.apply_to(fields);
    for (const OpenView& each : views_) each.view->restore(fields, false);
}

const Workspace::OpenView& Workspace::view(std::string_view id) const {
    return views_[&find_view(id) - view_types().data()];
}

bool Workspace::shows_timings() const {
    return shown().type->shows_timings && !lesson.is_on() && !lesson_editor.is_on &&
           !settings.is_presenting;
}

void Workspace::open_or_throw(std::span<const Path> paths, const ViewFlags& flags) {
    if (const auto files = those_of(paths, is_for_document); !files.empty()) document.open(files);
    if (const auto files = those_of(paths, holds_views); !files.empty()) lesson.open(files, flags);
    if (const auto files = those_of(paths, looks_like_video); !files.empty())
        document.live().play(files.front());
}

void Workspace::open(std::span<const Path> paths) try {
    open_or_throw(paths);
    opening_.assign(paths.begin(), paths.end());
} catch (const InputError& error) {
    document.report(error);
}

void Workspace::open_view(const ViewType& type) {
    const bool needs_stand_in = !type.stand_in.empty() && !type.suits(scene().model());
    if (needs_stand_in && document.has_unsaved_weights()) {
        return safeguard.before("opening another model", {kWeightsWork}, [this, &type] {
            document.note_saved(document.edits().weights);
            open_view(type);
        });
    }
    settings.view = type.id;
    if (needs_stand_in) {
        stand_in_ = {type.id, lesson.view_to_return_to()};
        document.use_model(std::string(type.stand_in));
    }
    shown().view->on_open();
}

void Workspace::open_heading(Heading heading) {
    const auto is_offered = [&](const ViewType& type) {
        return type.heading == heading && type.is_offered_for(scene().model());
    };
    const Heading left = shown().type->heading;
    if (heading == left) return;
    const ViewType* last = last_views_[static_cast<int>(heading)];
    open_view(last && is_offered(*last) ? *last : *std::ranges::find_if(view_types(), is_offered));
    if (left == Heading::Training) bring_model_back();
    // A first visit is to ask why the top class won.
    if (heading == Heading::Prediction && !last && !document.is_waiting() && !scene().top.empty())
        commands.run("explain.class");
}

void Workspace::inspect() {
    if (shown().type->kind == ViewType::Kind::Mode) settings.view = view_types().front().id;
    bring_model_back();
}

void Workspace::bring_model_back() {
    if (!stand_in_) return;
    safeguard.before("going back to your model", {kWeightsWork}, [this] {
        if (stand_in_) lesson.return_to(std::exchange(stand_in_, std::nullopt).value().before);
    });
}

void Workspace::press(std::string_view key) {
    history.record();
    if (key == "Escape" && !document.notice()) commands.run("explain.stop");
    if (key == "Escape") document.dismiss_notice();
    // A presenter's clicker sends these.
    if (lesson.size() > 1 && key.starts_with("Page"))
        return commands.run(key == "PageDown" ? "lesson.next" : "lesson.previous");
    if (key == " ") key = "Space";
    if (key == "=") key = "+";  // The same key, without Shift, on many keyboards.
    const auto command = std::ranges::find(commands.all(), key, &Command::key);
    if (!key.empty() && command != commands.all().end()) commands.run(command->id);
}

void Workspace::update_background_work() {
    safeguard.update();
    history.record();
    note_opened();
    last_views_[static_cast<int>(shown().type->heading)] = shown().type;
    if (stand_in_ && settings.view != stand_in_->view &&
        !view(stand_in_->view).view->holds_model() && !document.has_unsaved_weights())
        bring_model_back();
    document.live().feed();
    document.pass_timer().update();
    model_watch.update();
    const bool shows_deconv = settings.live_deconv && !shown().type->explains;
    live_deconv.update(shows_deconv ? std::optional(selection.request_for(*find_method("deconv")))
                                    : std::nullopt);
    // An explanation has the gradients to itself.
    channel_scorer.update(shown().type->explains ? Order::Index : settings.order);
    for (const auto& [type, each] : views_) each->update(type->id == settings.view);
}

bool Workspace::is_busy() const {
    return document.is_busy() || document.pass_timer().is_running() ||
           document.live().has_unsent() || live_deconv.is_running() ||
           channel_scorer.is_running() || thumbnails.is_loading() ||
           std::ranges::any_of(views_, &View::is_busy, &OpenView::view);
}

bool Workspace::is_streaming() const {
    return document.live().video() != nullptr ||
           std::ranges::any_of(views_, &View::is_streaming, &OpenView::view);
}

/// Nothing that was about the network before outlives it.
void Workspace::follow_scene(const Scene& before) {
    if (scene().input != before.input && !lesson.is_arriving()) selection.task.follow_input();
    if (scene().input != before.input) selection.position.reset();
    if (scene().model().name != before.model().name ||
        (scene().as_stored != before.as_stored &&
         !is_same_architecture(scene().graph(), before.graph()))) {
        for (const int track : {edits_track_, settings_track_}) history.forget(track);
    }
    if (is_same_network(scene().as_stored->model, before.as_stored->model)) return;
    figure_export.cancel(false);
    selection.follow_model(before);
    folds.follow(scene().as_stored->model.graph);
    live_deconv.update(std::nullopt);
    for (const OpenView& each : views_) each.view->on_new_model();
    const std::string& name = scene().model().name;
    if (stand_in_ && name != before.model().name && name != find_view(stand_in_->view).stand_in)
        keep_model();
}

void Workspace::note_opened() {
    if (opening_.empty() || document.is_waiting()) return;
    const std::vector<Path> paths = std::exchange(opening_, {});
    if (document.failure() || (document.notice() && document.notice()->is_error)) return;
    // Of many pictures, the first leads to the rest.
    bool has_file = false;
    for (const Path& path : paths) {
        const bool is_built_in = *relative_path(path, assets_folder()).begin() != "..";
        if (!is_built_in && !is_temporary(path) &&
            (extension_of(path) == ".onnx" || !std::exchange(has_file, true)))
            recents.add(path);
    }
}

void Workspace::follow_results() {
    lesson.follow_scene();
    document.live().feed();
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
