#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/base/files.hpp"

namespace onnx {
class TensorProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// Reads ONNX external data: weights in other files, which must lie in the model's own folder.
class ExternalData {
public:
    /// None for a model in memory.
    explicit ExternalData(std::optional<Path> model) : model_(std::move(model)) {}

    /// The tensor's `size` bytes.
    std::string read(const onnx::TensorProto& tensor, std::size_t size);

    /// A hash that changes if any of the files that were read does.
    std::uint64_t fingerprint() const { return fingerprint_; }

private:
    Path locate(const std::string& name) const;

    std::optional<Path> model_;
    std::uint64_t fingerprint_ = 0;
};

}  // namespace convscope::onnx_import
