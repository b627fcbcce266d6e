// The one table behind the menus, the keys and the help sheet.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "app/shell/workspace.hpp"

namespace convscope::app {

struct Command {
    std::string_view menu;
    std::string_view label;
    std::string_view key;  ///< As "Ctrl+O", "Left" or "S". May be empty.
    std::function<void(Workspace&)> run;
    std::function<bool(const Workspace&)> is_checked = nullptr;
    std::function<bool(const Workspace&)> is_enabled = nullptr;
    bool starts_group = false;

    /// While the scene has a prompt, only those that lead elsewhere can.
    bool can_run(const Workspace& workspace) const;
};

/// In the order of the menus.
std::span<const Command> commands();

/// Two of the table's menus.
std::vector<Command> explain_commands();
std::vector<Command> learn_commands();

/// Whether the method on show can be about either a class or the chosen channel.
bool has_subject_choice(const Workspace& workspace);

/// Runs the command bound to `key`, if there is one and it is enabled.
void press(Workspace& workspace, std::string_view key);

/// Whether the middle of the window shows a grid of channels or filters, which can be sorted.
bool shows_grid(const Workspace& workspace);

/// Whether the choice between a colour range for each channel and one for the layer has an effect.
bool range_matters(const Workspace& workspace);

/// Whether the timings are on show. A class has no use for them.
bool shows_timings(const Workspace& workspace);

/// Whether the layer's maps can be laid over the input.
bool can_overlay(const Workspace& workspace);

}  // namespace convscope::app
