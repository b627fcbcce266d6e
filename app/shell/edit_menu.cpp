#include "app/shell/menus.hpp"
#include "app/shell/workspace.hpp"

namespace convscope::app {
namespace {

void add_channel_commands(Workspace& w, MenuBuilder& menu) {
    static constexpr float kStrengthStep = 0.25F;
    Selection& selection = w.selection;
    menu.add("channel.ablate", "Switch the channel off", "X",
             [&selection] { selection.set_strength(selection.strength() == 0 ? 1 : 0); },
             {[&selection] { return selection.strength() == 0; }});
    menu.add("channel.weaken", "Weaken the channel", "[",
             [&selection] { selection.set_strength(selection.strength() - kStrengthStep); });
    menu.add("channel.strengthen", "Strengthen the channel", "]",
             [&selection] { selection.set_strength(selection.strength() + kStrengthStep); });
}

void add_cover_commands(Workspace& w, MenuBuilder& menu) {
    const MenuBuilder::Options if_covered{
        .is_enabled = [&w] { return w.document.edits().cover.has_value(); }};
    menu.add(
        "cover.grow", "Enlarge the covering square", "}", [&w] { w.selection.step_cover(1); },
        if_covered);
    menu.add(
        "cover.shrink", "Shrink the covering square", "{", [&w] { w.selection.step_cover(-1); },
        if_covered);
}

}  // namespace

void add_edit_menu(Workspace& w) {
    MenuBuilder menu(w.commands, "Edit");
    Document& document = w.document;
    History& history = w.history;
    menu.separator();
    menu.add("undo", "Undo", "Ctrl+Z", [&history] { history.undo(); },
             {.is_enabled = [&history] { return history.can_undo(); }, .works_at_prompt = true});
    menu.add("redo", "Redo", "Ctrl+Shift+Z", [&history] { history.redo(); },
             {.is_enabled = [&history] { return history.can_redo(); }, .works_at_prompt = true});
    menu.add("edits.undo", "Undo all changes", "U",
             [&document] { document.edit({.pinned = document.edits().pinned}); },
             {.is_enabled = [&document] { return document.edits().changes_the_pass(); }});
    menu.separator();
    menu.add("copy.view", "Copy the view as a picture", "Ctrl+Shift+C",
             [&w] { w.to_copy = Workspace::Copied::View; });
    menu.add("copy.map", "Copy the feature map as numbers", "",
             [&w] { w.to_copy = Workspace::Copied::Map; },
             {.is_enabled = [&w] { return w.selection.layout().channels > 0; }});
    menu.separator();
    add_channel_commands(w, menu);
    add_cover_commands(w, menu);
}

}  // namespace convscope::app
