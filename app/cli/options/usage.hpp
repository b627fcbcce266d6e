#pragma once

#include <functional>
#include <string>

#include "app/cli/options/options.hpp"

namespace convscope::app {

/// Throws an InputError if the options do not go together. `was_given` answers for a flag's name.
void check_usage(const Options& options, const std::function<bool(const std::string&)>& was_given);

}  // namespace convscope::app
