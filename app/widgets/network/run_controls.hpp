// What the views of training and evolution share.
#pragma once

#include "app/core/runs/paced_run.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// What a playback command does to the run. Starting anew asks first about the work with this id.
std::function<void()> playback_of(PacedRun& run, Playback action, Safeguard& safeguard,
                                  std::string_view work);

/// It goes on from where the run is, with more steps in each frame than in the one before.
Animation animation_of(PacedRun& run);

/// Start, step, reset and the pace, from the left of `row`. `step` names what one step is.
void draw_run_controls(Frame& frame, Rect& row, PacedRun& run, std::string_view step);

/// Takes a line from the top of `area` if the run has stopped for a reason.
void draw_run_error(Ui& ui, Rect& area, const PacedRun& run);

/// A slider over a few round values, from the left of `row`. Any value from zero to `most` can be
/// typed. Returns the new value.
float draw_notches(Ui& ui, Rect& row, const Choice& words, std::string_view label, float value,
                   std::span<const float> notches, float most);

}  // namespace convscope::app
