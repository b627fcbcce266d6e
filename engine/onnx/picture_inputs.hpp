// Infers from a graph's first layers whether its input is a picture, where the shape is ambiguous.
#pragma once

#include <optional>

#include "engine/graph/graph.hpp"

namespace convscope::onnx_import {

/// The batch size of the first convolution. It is 0 if that is not 2-D, or if there is none.
std::int64_t pictures_convolved(const Graph& graph);

/// Whether the first convolution takes the input's second axis for its channels, though the sizes
/// look like NxHxWxC: 11 channels of 60x1, say.
bool convolves_rows_as_channels(const Graph& graph);

/// An input that the model reshapes into one grey or RGB picture.
struct FlatPicture {
    TensorId picture = 0;  ///< The reshape's result.
    MapLayout layout;
    bool is_channels_last = false;
};

std::optional<FlatPicture> find_flat_picture(const Graph& graph);

/// Marks the tensors from the input up to the reshape to be shown and fed as that picture.
void unflatten(Graph& graph, const FlatPicture& flat);

}  // namespace convscope::onnx_import
