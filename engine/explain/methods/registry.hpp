// The explanation methods. The command line, the window and saved views all read this list.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/explain/method.hpp"

namespace convscope {

/// Returns the methods in the order of the window's tabs.
std::span<const ExplainMethod> explain_methods();

std::vector<std::string_view> method_names();

/// Throws an InputError if there is no such method.
const ExplainMethod* find_method(std::string_view name);

}  // namespace convscope
