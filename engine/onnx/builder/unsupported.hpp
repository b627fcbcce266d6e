#pragma once

#include "engine/base/errors.hpp"

namespace convscope {

namespace onnx_import {

/// A valid node that cannot be run. The message follows the operator's name: "in 3-D".
class Unsupported : public InputError {
public:
    using InputError::InputError;
};

/// The size of a node's result depends on computed values, so it goes into the graph's Tail.
class SizeDependsOnData : public Unsupported {
public:
    SizeDependsOnData() : Unsupported("with computed settings") {}
};

}  // namespace onnx_import

/// A valid model with operators that cannot be run. The message lists them all.
class UnsupportedModel : public FileError {
public:
    UnsupportedModel(const std::filesystem::path& file, const std::string& cause, int usable_layers)
        : FileError(file, cause), usable_layers_(usable_layers) {}

    /// How many layers come before those operators.
    int usable_layers() const { return usable_layers_; }

private:
    int usable_layers_;
};

}  // namespace convscope
