// What the timeline, the table and the roofline do alike for a kernel.
#pragma once

#include "app/widgets/network/frame.hpp"
#include "engine/profile/kernel_rows.hpp"

namespace convscope::app {

/// The short names of the tensors that it makes.
std::string step_title(const Scene& scene, const Step& step);

/// Whether it makes the chosen layer.
bool is_chosen(const Frame& frame, const Step& step);

/// "54×7 blocks of 128", or the CPU's threads.
std::string launch_words(const Scene& scene, const std::string& launch_shape);

std::string format_rate(double rate);

/// A tooltip under the cursor; a click chooses its layer, and a double click opens the profiler.
void respond_as_kernel(Frame& frame, const KernelRow& row, Touch touch);

}  // namespace convscope::app
