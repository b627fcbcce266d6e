#pragma once

#include <cstdint>
#include <string>

#include "engine/base/files.hpp"

namespace onnx {
class TensorProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// The weights that a model keeps in other files. Only files within its own folder are read.
class SideFiles {
public:
    explicit SideFiles(Path model) : model_(std::move(model)) {}

    /// The tensor's `size` bytes.
    std::string read(const onnx::TensorProto& tensor, std::size_t size);

    /// Changes if a file that was read does.
    std::uint64_t fingerprint() const { return fingerprint_; }

private:
    Path locate(const std::string& name) const;

    Path model_;
    std::uint64_t fingerprint_ = 0;
};

}  // namespace convscope::onnx_import
