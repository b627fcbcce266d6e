// Collects the nodes whose sizes depend on the data. After each pass they are imported again, with
// that pass's values as constants, so constant folding runs them at their true sizes.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "engine/onnx/builder/node_reader.hpp"

namespace convscope::onnx_import {

class TailBuilder {
public:
    TailBuilder();

    /// Whether a node of the tail computes the tensor.
    bool computes(const std::string& name) const { return computed_.contains(name); }
    bool is_empty() const { return computed_.empty(); }

    void add(const onnx::NodeProto& node);
    /// A value from outside the tail that it reads.
    void feed(const std::string& name, const Value& value);

    std::shared_ptr<const Tail> finish(const NodeReader::Context& context) const;

private:
    struct Parts;

    std::shared_ptr<Parts> parts_;
    std::set<std::string> computed_;
};

/// The names that a node and its branches read or define, but for its own outputs.
std::set<std::string> names_used_by(const onnx::NodeProto& node);

}  // namespace convscope::onnx_import
