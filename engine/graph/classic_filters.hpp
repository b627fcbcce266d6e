// The filters of image processing, to put in place of learned ones.
#pragma once

#include <cstdint>
#include <span>

#include "engine/graph/filters.hpp"

namespace convscope {

enum class ClassicFilter : std::uint8_t { VerticalEdge, HorizontalEdge, Blur, Sharpen };

/// Whether a kernel of this size can hold it.
bool can_hold(ClassicFilter filter, int height, int width);

/// The textbook's weights, row by row: Sobel's operators and the five-point sharpening kernel in
/// the middle of zeros, or a box blur over all of it.
Floats classic_kernel(ClassicFilter filter, int height, int width);

/// Replaces one channel's whole filter: `kernel` is shared out among the inputs that are named, and
/// the other weights and the bias become zero.
WeightEdits edits_for_kernel(const Filters& filters, int channel, std::span<const int> inputs,
                             const Floats& kernel);

}  // namespace convscope
