#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/graph/graph.hpp"
#include "engine/onnx/constant.hpp"

namespace convscope {

struct ImportOptions {
    /// Values for the graph's inputs, by position. The first gives the input its open sizes; the
    /// others become constants, as ONNX's test cases feed weights and shapes.
    std::vector<onnx_import::Constant> inputs;
};

struct ImportedModel {
    Graph graph;
    std::map<std::string, std::string> metadata;
    std::uint64_t fingerprint = 0;  ///< A hash of the file.
};

/// Throws a FileError that names the cause; unsupported operators are all listed at once.
ImportedModel import_onnx(const Path& file, const ImportOptions& options = {});

}  // namespace convscope
