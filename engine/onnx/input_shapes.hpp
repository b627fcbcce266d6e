// The shapes to try for a model's input where the file has dynamic axes.
#pragma once

#include <vector>

#include "engine/onnx/builder/value.hpp"
#include "engine/onnx/importer.hpp"

namespace onnx {
class ValueInfoProto;
}  // namespace onnx

namespace convscope::onnx_import {

struct InputShapes {
    Values forms;  ///< The likeliest first. Never empty.
    bool has_open_size = false;
    bool is_batch_given = false;  ///< The tensor that is going to be fed fills the first axis.
};

/// Whether the sizes are those of NxHxWxC pictures.
bool looks_channels_last(const Shape& shape);

/// Whether the input could be one HxWxC picture. A batch of sequences can look the same.
bool may_be_hwc(const onnx::ValueInfoProto& input);

InputShapes input_shapes(const onnx::ValueInfoProto& input, const ImportOptions& options,
                         bool is_hwc);

DeclaredInput declaration_of(const onnx::ValueInfoProto& input);

/// The values of an input that is not the one being fed, which has the shape `fed`.
HeldInput held_input(const onnx::ValueInfoProto& input, const ImportOptions& options,
                     const Shape& fed);

/// Throws an InputError unless the input is a tensor of floats or whole numbers.
DataType input_type(const onnx::ValueInfoProto& input);

}  // namespace convscope::onnx_import
