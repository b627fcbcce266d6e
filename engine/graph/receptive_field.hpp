#pragma once

#include "engine/graph/graph.hpp"

namespace convscope {

/// A receptive field: rows `top` to `bottom` and columns `left` to `right`, both ends included.
struct Field {
    int top = 0;
    int left = 0;
    int bottom = 0;
    int right = 0;

    int height() const { return bottom - top + 1; }
    int width() const { return right - left + 1; }
    bool operator==(const Field&) const = default;
};

/// The receptive field on the input, over all paths, of the value at `position` within a channel of
/// `tensor`. It reaches outside the input where the layers pad.
Field receptive_field(const Graph& graph, TensorId tensor, int position);

/// The part of `field` that lies on the input.
Field clipped_to_input(const Graph& graph, const Field& field);

}  // namespace convscope
