#include <fmt/core.h>

#include "app/shell/menus.hpp"
#include "app/shell/workspace.hpp"
#include "engine/base/assets.hpp"

namespace convscope::app {
namespace {

/// The view on show comes first; then a video, for a toggle; then a run that goes on unseen.
std::function<void()> playback_in(Workspace& workspace, Playback action) {
    if (auto own = workspace.shown().view->playback(action, true)) return own;
    LiveFeed& live = workspace.document.live();
    if (action == Playback::Toggle && live.has_video())
        return [&live] { live.freeze(!live.is_frozen()); };
    for (const Workspace::OpenView& each : workspace.views()) {
        if (auto unseen = each.view->playback(action, false)) return unseen;
    }
    return nullptr;
}

void add_lesson_commands(Workspace& w, MenuBuilder& menu) {
    const auto touring = [&w](const char* model) {
        return [&w, model] {
            const Path file = (assets_folder() / "tours" / model).concat(kViewExtension);
            w.settings.offers_tour = false;
            w.open({&file, 1});
        };
    };
    menu.add("tour.lenet5", "Tour of LeNet-5", "F3", touring("lenet5"));
    menu.add("tour.zfnet", "Tour of ZFNet", "F4", touring("zfnet"));
    Lesson& lesson = w.lesson;
    menu.add("lesson.next", "Next step", "N", [&lesson] { lesson.go_to(lesson.position() + 1); },
             {.is_enabled = [&lesson] { return lesson.position() + 1 < lesson.size(); }});
    menu.add("lesson.previous", "Previous step", "V",
             [&lesson] { lesson.go_to(lesson.position() - 1); },
             {.is_enabled = [&lesson] { return lesson.position() > 0 && lesson.size() > 0; }});
    bool& presents = w.settings.is_presenting;
    menu.add("present", "Present in large type", "F11", [&presents] { presents = !presents; },
             {[&presents] { return presents; }});
}

void add_authoring_commands(Workspace& w, MenuBuilder& menu) {
    LessonEditor& editor = w.lesson_editor;
    const Lesson& lesson = w.lesson;
    const auto has_steps = [&lesson] { return lesson.size() > 0; };
    menu.add("lesson.edit", "Make or edit a lesson", "Ctrl+Shift+L",
             [&editor] { editor.is_on = !editor.is_on; }, {[&editor] { return editor.is_on; }});
    menu.add("lesson.add", "Add this view as a step", "Ctrl+Shift+A", [&editor] { editor.add(); });
    menu.add("lesson.save_folder", "Save the lesson…", "", [&editor] { editor.choose_folder(); },
             {.is_enabled = has_steps});
    w.commands.add(
        {.id = "step.retake", .run = [&editor] { editor.retake(); }, .is_enabled = has_steps});
    w.commands.add(
        {.id = "step.delete", .run = [&editor] { editor.remove(); }, .is_enabled = has_steps});
    for (const int distance : {-1, 1}) {
        const auto target = [&lesson, distance] { return lesson.position() + distance; };
        w.commands.add(
            {.id = distance < 0 ? "step.earlier" : "step.later",
             .run = [&, target] { editor.move(lesson.position(), target()); },
             .is_enabled = [&, target] { return target() >= 0 && target() < lesson.size(); }});
    }
}

void toggle_pad(Document& document) {
    if (document.live().is_drawing()) return document.live().stop();
    document.live().draw();
    const Model& model = document.scene()->model();
    if (model.input().layout().channels == 1) return;
    document.post(
        {.text = fmt::format("{} is made for colour pictures, so its answers to a drawing "
                             "may mean little. LeNet-5 reads handwritten digits.",
                             model.card.title),
         .offer = "Switch to LeNet-5",
         .accept = [&document] { document.use_model(std::string(kLenet)); }});
}

void add_live_commands(Workspace& w, MenuBuilder& menu) {
    LiveFeed& live = w.document.live();
    const auto takes_images = [&w] { return w.scene().model().takes_images(); };
    menu.add("input.draw", "Draw", "W", [&w] { toggle_pad(w.document); },
             {[&live] { return live.is_drawing(); }, takes_images});
    menu.add("input.camera", "Camera", "Ctrl+K",
             [&live] { live.has_video() ? live.stop() : live.play(std::nullopt); },
             {[&live] { return live.has_video(); }, takes_images});
}

}  // namespace

void add_learn_menu(Workspace& w) {
    MenuBuilder menu(w.commands, "Learn");
    add_lesson_commands(w, menu);
    menu.separator();
    add_authoring_commands(w, menu);
    menu.separator();
    add_live_commands(w, menu);
    menu.separator();
    const auto drives = [&](const char* id, std::string_view label, std::string_view key,
                            Playback action) {
        menu.add(id, label, key, [&w, action] { playback_in(w, action)(); },
                 {.is_enabled = [&w, action] { return playback_in(w, action) != nullptr; }});
    };
    drives("run.toggle", "Start or pause", "Space", Playback::Toggle);
    drives("run.step", "One step", "J", Playback::Step);
    drives("run.reset", "Reset the run", "Ctrl+R", Playback::Reset);
    w.commands.add({.id = "model.stand_in", .run = [&w] { w.open_view(*w.shown().type); }});
}

}  // namespace convscope::app
