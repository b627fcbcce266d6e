#include <algorithm>

#include "app/core/commands.hpp"
#include "app/core/format.hpp"

namespace convscope::app {
namespace {

constexpr float kStrengthStep = 0.25F;

bool has_picture(const Workspace& workspace) {
    return workspace.scene().picture != nullptr;
}

Command scales_channel(std::string_view label, std::string_view key, float by) {
    return {"Explain", label, key, [by](Workspace& w) { w.set_strength(w.strength() + by); }};
}

void toggle_pin(Workspace& workspace) {
    Edits edits = workspace.document.edits();
    edits.pinned = edits.pinned ? std::nullopt : std::optional(workspace.scene().input);
    workspace.document.edit(edits);
    if (edits.pinned) workspace.settings.view = View::Compare;
}

}  // namespace

bool has_subject_choice(const Workspace& workspace) {
    const ExplainMethod& method = *workspace.explain.method;
    return workspace.settings.view == View::Explain && method.prefers_class() &&
           method.target != TargetKind::ClassAndChannel;
}

std::vector<Command> explain_commands() {
    constexpr std::array<std::string_view, 8> kKeys{"Ctrl+1", "Ctrl+2", "Ctrl+3", "Ctrl+4",
                                                    "Ctrl+5", "Ctrl+6", "Ctrl+7", "Ctrl+8"};
    std::vector<Command> table;
    for (std::size_t i = 0; i < kKeys.size(); ++i) {
        const ExplainMethod* method = &explain_methods()[i];
        table.push_back({"Explain", method->title, kKeys[i],
                         [method](Workspace& w) {
                             w.explain.method = method;
                             w.settings.view = View::Explain;
                         },
                         [method](const Workspace& w) {
                             return w.settings.view == View::Explain && w.explain.method == method;
                         }});
    }
    const auto is_about_channel = [](const Workspace& w) {
        return w.explain.subject == Subject::Channel;
    };
    table.insert(
        table.end(),
        {{"Explain", "Find a class…", "Ctrl+F", [](Workspace& w) { w.dialog = Dialog::FindClass; },
          nullptr, nullptr, true},
         {"Explain", "About the channel", "B",
          [=](Workspace& w) {
              w.explain.subject = is_about_channel(w) ? Subject::Class : Subject::Channel;
          },
          is_about_channel, has_subject_choice},
         {"Explain", "Folder to scan…", "Ctrl+T",
          [](Workspace& w) { w.dialog = Dialog::ScanFolder; }},
         {"Explain", "Live deconv", "L",
          [](Workspace& w) { w.explain.live_deconv = !w.explain.live_deconv; },
          [](const Workspace& w) { return w.explain.live_deconv; }, has_picture},
         {"Explain", "Switch the channel off", "X",
          [](Workspace& w) { w.set_strength(w.strength() == 0 ? 1 : 0); },
          [](const Workspace& w) { return w.strength() == 0; }, nullptr, true},
         scales_channel("Weaken the channel", "[", -kStrengthStep),
         scales_channel("Strengthen the channel", "]", kStrengthStep),
         {"Explain", "Undo all changes", "U",
          [](Workspace& w) { w.document.edit({.pinned = w.document.edits().pinned}); }, nullptr,
          [](const Workspace& w) { return w.document.edits().changes_the_pass(); }},
         {"Explain", "Pin this input to compare", "P", toggle_pin,
          [](const Workspace& w) { return w.document.edits().pinned.has_value(); },
          [](const Workspace& w) { return w.document.edits().pinned || !w.scene().live; }, true}});
    return table;
}

}  // namespace convscope::app
