#include "app/core/commands.hpp"

#include <algorithm>
#include <stdexcept>

namespace convscope::app {

const Command& Commands::find(std::string_view id) const {
    const auto found = std::ranges::find(all_, id, &Command::id);
    if (found == all_.end()) throw std::logic_error("there is no command " + std::string(id));
    return *found;
}

bool Commands::can_run(std::string_view id) const {
    const Command& command = find(id);
    if (document_.scene()->prompt && !command.works_at_prompt) return false;
    return !command.is_enabled || command.is_enabled();
}

bool Commands::is_checked(std::string_view id) const {
    const Command& command = find(id);
    return command.is_checked && command.is_checked();
}

void Commands::run(std::string_view id) const {
    if (can_run(id)) find(id).run();
}

}  // namespace convscope::app
