#pragma once

namespace convscope::app {

/// Starts the program again with settings that OpenMP reads before main, unless the user has
/// chosen: no more threads than the CPU quota pays for, which wait only briefly before they sleep.
/// With libgomp's default they spin through each other's time slices, and a pass takes ten times as
/// long on a busy machine.
void restart_with_short_spins(char** argv);

}  // namespace convscope::app
