// The one table behind the menus, the keys, the buttons and the help sheet.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "app/core/document/document.hpp"

namespace convscope::app {

/// In the order of the menu bar.
constexpr std::array<std::string_view, 8> kMenus{"File",    "Edit",    "View",  "Go",
                                                 "Display", "Explain", "Learn", "Help"};

struct Command {
    std::string id;         ///< What buttons, other commands and tests call it by.
    std::string_view menu;  ///< Empty for one that only a button runs.
    std::string_view label;
    std::string key;  ///< As "Ctrl+O", "Left" or "S". May be empty.
    std::function<void()> run;
    std::function<bool()> is_checked = nullptr;
    std::function<bool()> is_enabled = nullptr;
    bool starts_group = false;
    /// It leads elsewhere, so it works while the scene has a prompt.
    bool works_at_prompt = false;
    bool hides_if_disabled = false;
};

class Commands {
public:
    explicit Commands(const Document& document) : document_(document) {}

    /// Within a menu, commands appear in the order in which they are added.
    void add(Command command) { all_.push_back(std::move(command)); }
    std::span<const Command> all() const { return all_; }
    /// Throws a std::logic_error if there is none.
    const Command& find(std::string_view id) const;

    bool can_run(std::string_view id) const;
    bool is_checked(std::string_view id) const;
    /// Does nothing unless it can run.
    void run(std::string_view id) const;

private:
    const Document& document_;
    std::vector<Command> all_;
};

}  // namespace convscope::app
