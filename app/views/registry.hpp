// The views. The command line, the menus, the tabs and saved views all read this list.
#pragma once

#include "app/core/view.hpp"

namespace convscope::app {

/// In the order of the tabs and the menus.
std::span<const ViewType> view_types();

std::vector<std::string_view> view_ids();

/// Throws an InputError if there is no such view.
const ViewType& find_view(std::string_view id);

}  // namespace convscope::app
