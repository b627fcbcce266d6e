#include "app/shell/lesson.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/shell/storage/view_parts.hpp"
#include "app/shell/workspace.hpp"
#include "app/views/registry.hpp"
#include "engine/base/errors.hpp"
#include "engine/image/codecs/codec.hpp"

namespace convscope::app {
namespace {

TensorId layer_named(const Model& model, const std::string& name) {
    if (const std::optional<TensorId> tensor = model.graph->find_layer(name)) return *tensor;
    throw InputError(
        fmt::format("the view names a layer that {} does not have: '{}'", model.card.title, name));
}

/// The file may have been edited by hand, or the model may have changed.
void require_below(int end, std::optional<int> number, std::string_view thing,
                   std::string_view owner) {
    if (!number || (*number >= 0 && *number < std::max(end, 1))) return;
    throw InputError(fmt::format("the view cannot be shown: {} has no {} {}; the last is {}", owner,
                                 thing, *number, end - 1));
}

Edits edits_of(const SavedView& view, const Scene& scene) {
    const Model& model = scene.model();
    Edits edits = view.edits;
    for (const NamedAblation& change : view.ablations) {
        const TensorId layer = layer_named(model, change.layer);
        require_below(scene.layout(layer).channels, change.channel, "channel", change.layer);
        edits.ablations.push_back(
            {layer, change.channel, std::clamp(change.factor, 0.0F, Selection::kLargestStrength)});
    }
    for (const NamedWeight& named : view.weights) {
        const WeightId weight{layer_named(model, named.layer), named.channel, named.index};
        if (!has_weight(*model.graph, weight)) {
            throw InputError(
                fmt::format("the view edits a weight that {} does not have: channel {}, index {}",
                            named.layer, named.channel, named.index));
        }
        edits.weights[weight] = named.value;
    }
    for (int i = 0; i < std::ssize(kDistortionNames); ++i) {
        const auto [low, high] = range_of(static_cast<DistortionKind>(i), model);
        edits.distortion.amounts[i] = std::clamp(edits.distortion.amounts[i], low, high);
    }
    return edits;
}

/// Changes nothing if it throws.
void choose_in_model(Workspace& workspace, const SavedView& view) {
    const Scene& scene = workspace.scene();
    const Model& model = scene.model();
    const TensorId layer =
        view.layer ? layer_named(model, *view.layer) : workspace.selection.layer();
    const MapLayout layout = scene.layout(layer);
    require_below(layout.channels, view.channel, "channel", scene.name(layer));
    require_below(layout.plane(), view.position, "position", scene.name(layer));
    require_below(model.class_count(), view.class_index, "class", model.card.title);
    workspace.document.edit(edits_of(view, scene));
    if (view.layer) workspace.selection.select_layer(layer);
    if (view.channel) workspace.selection.select_channel(*view.channel);
    workspace.selection.camera = view.camera;
    workspace.selection.position = view.position;
    workspace.selection.class_index = view.class_index;
    workspace.settings.live_deconv = view.settings.live_deconv;
}

void arrange(Workspace& workspace, const SavedView& view) {
    const Model& model = workspace.scene().model();
    if (view.drawing && !model.takes_images()) {
        throw InputError(
            fmt::format("the view has a drawing, and {} takes no pictures", model.card.title));
    }
    choose_in_model(workspace, view);
    workspace.document.note_saved(workspace.document.edits().weights);
    ViewSettings settings = view.settings;
    for (const auto kept : {&ViewSettings::is_presenting, &ViewSettings::show_kernel_table,
                            &ViewSettings::tints_by_time, &ViewSettings::offers_tour})
        settings.*kept = workspace.settings.*kept;
    settings.theme = workspace.settings.theme;
    settings.panels = workspace.settings.panels;
    workspace.settings = settings;
    for (const auto& [type, each] : workspace.views())
        each->restore(view.fields, type->id == settings.view);
    if (!view.drawing) return;
    workspace.document.live().draw() = Drawing(*view.drawing);
    workspace.document.live().note_saved(workspace.document.live().drawing().strokes());
}

}  // namespace

void Lesson::open(std::span<const Path> files, const ViewFlags& flags) {
    std::vector<SavedView> all;
    for (const Path& file : files) {
        const std::vector<SavedView> views = read_views(file);
        all.insert(all.end(), views.begin(), views.end());
    }
    flags.apply_to(all);
    std::ranges::for_each(all, require_pictures);
    Steps steps;
    for (SavedView& view : all) steps.push_back(std::make_shared<const SavedView>(std::move(view)));
    const Path home = is_folder(files[0]) ? files[0] : files[0].parent_path();
    const bool has_home =
        files.size() == 1 && (home == files[0] || lesson_file_in(home) == files[0]);
    show(*steps.front(), true,
         [this, steps, home = has_home ? std::filesystem::absolute(home) : Path()] {
             replace(steps, home);
         });
}

void Lesson::go_to(int position) {
    if (position >= 0 && position < size())
        show(*steps_[position], false, [this, position] { position_ = position; });
}

void Lesson::end() {
    workspace_.safeguard.before("leaving the lesson", {kLessonWork}, [this] { replace({}, {}); });
}

void Lesson::set_steps(Steps steps, int position) {
    steps_ = std::move(steps);
    position_ = std::clamp(position, 0, std::max(size() - 1, 0));
    ++revision_;
}

void Lesson::replace(Steps steps, Path home) {
    saved_ = steps;
    folder = std::move(home);
    set_steps(std::move(steps), 0);
    workspace_.lesson_editor.on_new_lesson();
}

void Lesson::show(const SavedView& next, bool is_new_lesson, std::function<void()> on_leaving) {
    Document& document = workspace_.document;
    std::vector<std::string_view> dropped;
    if (const auto work = workspace_.view(next.settings.view).view->work_dropped_by(next.fields))
        dropped.push_back(*work);
    if (next.drawing && next.drawing != document.live().drawing().strokes())
        dropped.push_back(kDrawingWork);
    // From one step to the next on the same model, Undo brings edited weights back.
    if (is_new_lesson || next.model != document.scene()->model().name)
        dropped.push_back(kWeightsWork);
    if (is_new_lesson) dropped.push_back(kLessonWork);
    workspace_.safeguard.before("opening the view", dropped,
                                [this, &document, next, on_leaving = std::move(on_leaving)] {
                                    on_leaving();
                                    workspace_.keep_model();
                                    for (const auto& each : workspace_.views())
                                        each.view->on_leave_model();
                                    document.live().stop();
                                    await(next, false);
                                });
}

void Lesson::return_to(SavedView earlier) {
    await(std::move(earlier), true);
}

void Lesson::await(SavedView view, bool is_return) {
    if (!awaited_) drops_own_edits_ = workspace_.document.edits() != arrived_with_;
    workspace_.document.use_scene(view.model, view.model_settings, view.is_partial, view.input);
    awaited_ = std::move(view);
    is_returning_ = is_return;
    failure_ = nullptr;
}

void Lesson::follow_scene() try {
    if (!awaited_ || workspace_.document.is_waiting()) return;
    failure_ = workspace_.document.failure();
    const bool has_come = !failure_ && workspace_.scene().model().name == awaited_->model;
    // The view is arranged once the prompt has been answered.
    if (has_come && workspace_.scene().prompt) return;
    const SavedView view = std::exchange(awaited_, std::nullopt).value();
    if (!has_come) return;
    if (is_returning_) {
        choose_in_model(workspace_, view);
        for (const auto& each : workspace_.views()) each.view->restore(view.fields, false);
    } else {
        arrange(workspace_, view);
    }
    arrived_with_ = workspace_.document.edits();
    workspace_.note_arrival(drops_own_edits_);
} catch (const InputError& error) {
    // A model that has changed since the user left it opens as a new one does.
    if (is_returning_) return;
    failure_ = std::current_exception();
    workspace_.document.report(error);
}

SavedView Lesson::view_now() const {
    const Scene& scene = workspace_.scene();
    SavedView now{.model = scene.model().name,
                  .model_settings = workspace_.document.shown_settings(),
                  .is_partial = !scene.model().left_out.empty(),
                  .edits = scene.edits,
                  .layer = scene.name(workspace_.selection.layer()),
                  .channel = workspace_.selection.channel(),
                  .settings = workspace_.settings,
                  .camera = workspace_.selection.camera,
                  .position = workspace_.selection.position,
                  .class_index = workspace_.selection.class_index};
    if (scene.input != kZeros) now.input = scene.input;
    for (const Ablation& ablation : std::exchange(now.edits.ablations, {}))
        now.ablations.push_back({scene.name(ablation.tensor), ablation.channel, ablation.factor});
    for (const auto& [weight, value] : std::exchange(now.edits.weights, {}))
        now.weights.push_back({scene.name(weight.layer), weight.channel, weight.index, value});
    return now;
}

SavedView Lesson::view_to_return_to() const {
    SavedView now = view_now();
    std::vector<SavedPart> unused;
    for (const auto& each : workspace_.views()) each.view->save(now.fields, unused, true);
    return now;
}

void Lesson::watch_drawing() {
    const LiveFeed& live = workspace_.document.live();
    const auto choose_file = [this] {
        workspace_.dialogs.choose_file({"Save the drawing, as a view to open again",
                                        FileRequest::Kind::Save,
                                        {kViewExtension},
                                        [this](const Path& file) { save_drawing(file); },
                                        "drawing"});
    };
    workspace_.safeguard.watch(
        {kDrawingWork, "Your drawing", "As a view, to open again",
         [&live] { return live.has_unsaved_drawing(); },
         [&live] { return counted(std::ssize(live.drawing().strokes()), "stroke"); }, choose_file});
}

SavedView Lesson::capture(std::vector<SavedPart>& parts, bool is_for_drawing) const {
    const Scene& scene = workspace_.scene();
    const LiveFeed& live = workspace_.document.live();
    SavedView now = view_now();
    // A file's name with no dot would be read as a built-in model's.
    if (now.model == scene.model().file) now.model = std::filesystem::absolute(now.model);
    if (is_for_drawing && !scene.model().takes_images()) now = {.model = std::string(kLenet)};
    if (is_for_drawing && !find_view(now.settings.view).shows_network)
        now.settings.view = ViewSettings{}.view;
    if (is_for_drawing || live.is_drawing()) {
        now.drawing = live.drawing().strokes();
        now.input.reset();
    } else if (scene.live) {
        parts.push_back({"input", "frame.png", [frame = scene.live](const Path& path) {
                             write_png(path, frame->picture);
                         }});
    }
    if (now.edits.pinned == kZeros) now.edits.pinned.reset();
    for (const auto& [type, each] : workspace_.views())
        each->save(now.fields, parts, type->id == now.settings.view);
    add_temporary_parts(now, scene.as_stored->model, parts);
    return now;
}

void Lesson::save(const Path& file, bool is_for_drawing) const {
    std::vector<SavedPart> parts;
    SavedView now = capture(parts, is_for_drawing);
    now.title = file.stem();
    workspace_.document.save(
        file, [file, now, parts] { write_view_with(file, now, parts); },
        [&workspace = workspace_, drawing = now.drawing, weights = workspace_.scene().edits.weights,
         parts] {
            workspace.document.note_saved(weights);
            if (drawing) workspace.document.live().note_saved(*drawing);
            for (const SavedPart& part : parts) {
                if (part.on_saved) part.on_saved();
            }
        });
}

}  // namespace convscope::app
