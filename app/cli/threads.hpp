#pragma once

namespace convscope::app {

/// Starts the program again with OpenMP's threads set to wait only briefly before they sleep,
/// unless the user has chosen. With libgomp's default they spin through each other's time slices,
/// and a pass takes ten times as long on a busy machine. It reads that setting before main.
void restart_with_short_spins(char** argv);

}  // namespace convscope::app
