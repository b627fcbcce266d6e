#include "app/core/commands.hpp"
#include "engine/base/assets.hpp"

namespace convscope::app {
namespace {

bool takes_images(const Workspace& workspace) {
    return workspace.scene().model().takes_images();
}

/// Opens the view, or leaves it.
Command visits(std::string_view label, std::string_view key, View view,
               bool (*is_enabled)(const Workspace&) = nullptr) {
    return {"Learn",
            label,
            key,
            [view](Workspace& w) {
                if (w.settings.view == view) return w.inspect();
                if (view == View::Train) return w.visit_training();
                w.settings.view = view;
            },
            [view](const Workspace& w) { return w.settings.view == view; },
            is_enabled};
}

Command tours(std::string_view label, std::string_view key, const char* model) {
    return {"Learn", label, key, [model](Workspace& w) {
                const Path file = (assets_folder() / "tours" / model).concat(kViewExtension);
                w.open({&file, 1});
            }};
}

Command turns_page(std::string_view label, std::string_view key, int by) {
    return {"Learn",
            label,
            key,
            [by](Workspace& w) { w.lesson.go_to(w.lesson.position() + by); },
            nullptr,
            [by](const Workspace& w) {
                return w.lesson.position() + by >= 0 && w.lesson.position() + by < w.lesson.size();
            }};
}

void toggle_pad(Workspace& workspace) {
    if (workspace.document.live().is_drawing()) return workspace.document.live().stop();
    workspace.document.live().draw();
}

bool has_run(const Workspace& workspace) {
    const View view = workspace.settings.view;
    return view == View::Evolve || workspace.training.has_begun() ||
           (view == View::Train && !training_obstacle(workspace.scene().model()));
}

PacedRun& run_of(Workspace& workspace) {
    if (workspace.settings.view == View::Evolve) return workspace.evolution;
    return workspace.training;
}

/// Has the run on show act, with the user's leave if it begins anew.
void drive(Workspace& workspace, void (PacedRun::*act)()) {
    PacedRun& run = run_of(workspace);
    if (act != &PacedRun::reset && run.can_go_on()) return (run.*act)();
    workspace.safeguard.before("starting again",
                               {&run == &workspace.training ? Stake::Training : Stake::Evolution},
                               [&run, act] { (run.*act)(); });
}

void start_or_pause(Workspace& workspace) {
    const View view = workspace.settings.view;
    if (view == View::Arithmetic) return workspace.slide(!workspace.is_sliding());
    if (workspace.document.live().has_video() && view != View::Train && view != View::Evolve)
        return workspace.document.live().freeze(!workspace.document.live().is_frozen());
    if (!has_run(workspace)) return;
    drive(workspace, run_of(workspace).is_running() ? &PacedRun::pause : &PacedRun::start);
}

Command starting_group(Command command) {
    command.starts_group = true;
    return command;
}

}  // namespace

std::vector<Command> learn_commands() {
    return {
        tours("Tour of LeNet-5", "F3", "lenet5"),
        tours("Tour of ZFNet", "F4", "zfnet"),
        turns_page("Next step", "N", 1),
        turns_page("Previous step", "V", -1),
        {"Learn", "Present in large type", "F11",
         [](Workspace& w) { w.settings.is_presenting = !w.settings.is_presenting; },
         [](const Workspace& w) { return w.settings.is_presenting; }},
        {"Learn", "Draw", "W", toggle_pad, [](const Workspace& w) { return w.live.is_drawing(); },
         takes_images, true},
        {"Learn", "Undo the last stroke", "Ctrl+Z", [](Workspace& w) { w.live.undo(); }, nullptr,
         [](const Workspace& w) { return w.live.is_drawing() && w.live.can_undo(); }},
        {"Learn", "Camera", "Ctrl+K",
         [](Workspace& w) { w.live.has_video() ? w.live.stop() : w.live.play(std::nullopt); },
         [](const Workspace& w) { return w.live.has_video(); }, takes_images},
        visits("Distort the input", "9", View::Distort, takes_images),
        starting_group(visits("Train", "G", View::Train)),
        visits("Evolve", "E", View::Evolve),
        {"Learn", "Start or pause", "Space", start_or_pause, nullptr,
         [](const Workspace& w) {
             return has_run(w) || w.settings.view == View::Arithmetic || w.live.has_video();
         }},
        {"Learn", "One step", "J", [](Workspace& w) { drive(w, &PacedRun::step); }, nullptr,
         has_run},
        {"Learn", "Reset the run", "Ctrl+R", [](Workspace& w) { drive(w, &PacedRun::reset); },
         nullptr, has_run},
    };
}

}  // namespace convscope::app
