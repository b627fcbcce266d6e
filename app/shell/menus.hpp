#pragma once

#include <utility>

#include "app/core/commands.hpp"

namespace convscope::app {

class Workspace;

/// Adds the commands that belong to no one view, after the views have added theirs.
void add_menus(Workspace& workspace);

/// The menus that have files of their own.
void add_file_menu(Workspace& workspace);
void add_edit_menu(Workspace& workspace);
void add_learn_menu(Workspace& workspace);

/// Adds commands to one menu.
class MenuBuilder {
public:
    MenuBuilder(Commands& commands, std::string_view menu) : commands_(commands), menu_(menu) {}

    struct Options {
        std::function<bool()> is_checked;
        std::function<bool()> is_enabled;
        bool works_at_prompt = false;
        bool hides_if_disabled = false;
    };

    void add(std::string id, std::string_view label, std::string_view key,
             std::function<void()> run, Options options) {
        commands_.add({std::move(id), menu_, label, std::string(key), std::move(run),
                       std::move(options.is_checked), std::move(options.is_enabled),
                       std::exchange(starts_group_, false), options.works_at_prompt,
                       options.hides_if_disabled});
    }
    void add(std::string id, std::string_view label, std::string_view key,
             std::function<void()> run) {
        add(std::move(id), label, key, std::move(run), {});
    }
    void separator() { starts_group_ = true; }

private:
    Commands& commands_;
    std::string_view menu_;
    bool starts_group_ = false;
};

}  // namespace convscope::app
