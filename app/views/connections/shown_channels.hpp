// Which channels each column shows, where there is no room for all.
#pragma once

#include "app/core/document/scene.hpp"

namespace convscope::app {

/// All channels in order if `count` allows; otherwise the most active ones, most active first.
std::vector<int> liveliest_channels(const Scene& scene, TensorId tensor, int count);

/// Brings the first of `wanted` into `shown`, as many as it holds. Those that are there already
/// keep their places, so that the picture changes as little as it can.
void bring_into_sight(std::vector<int>& shown, std::span<const int> wanted);

}  // namespace convscope::app
