#pragma once

#include <string>

#include "engine/runtime/runner.hpp"

namespace convscope::app {

/// The samples in Chrome's Trace Event format, which Perfetto opens: each timed pass with its
/// kernels within it, and on a second track the same pass without timers.
std::string trace_of(const Plan& plan, const Samples& samples);

}  // namespace convscope::app
