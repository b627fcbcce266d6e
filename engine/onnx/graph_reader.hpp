#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "engine/onnx/builder/node_reader.hpp"
#include "engine/onnx/classifier_tail.hpp"
#include "engine/onnx/fixed_batch.hpp"
#include "engine/onnx/tail.hpp"

namespace onnx {
class GraphProto;
class SparseTensorProto;
class TensorProto;
}  // namespace onnx

namespace convscope::onnx_import {

/// Imports an ONNX graph's nodes in one pass. A node that cannot be run is noted and left out, with
/// all that depends on it, so that every such operator can be listed.
class GraphReader {
public:
    struct Settings {
        int opset = 0;
        std::string producer;
        std::set<std::string> exposed;      ///< A constant among these becomes a tensor too.
        const FixedBatch* batch = nullptr;  ///< The input is one item of this.
        /// The input is repeated this many times as a batch, and the outputs are the first item's.
        std::int64_t copies = 1;
        std::optional<TensorId> channels_last;  ///< See Builder::expect_channels_last.
    };

    GraphReader(ExternalData& external_data, Settings settings);

    void add_input(const std::string& name, const Value& form);
    void bind(const std::string& name, const Constant& constant);
    /// Like `bind`, but as a tensor of the graph, so that the layers after it can be seen.
    void hold(const std::string& name, const Constant& constant);

    /// If operators were left out, the tensors that fed them stand in for the outputs that are
    /// lost.
    Graph read(const onnx::GraphProto& source);

    /// For nodes that read nothing but what is bound: the values of the tensors that are wanted.
    Tail::Tensors fold(const onnx::GraphProto& source, const std::vector<std::string>& wanted);

    /// The operators that could not be imported, such as "LSTM" or "Conv with computed weights".
    const std::set<std::string>& unsupported() const { return unsupported_; }

private:
    void read_nodes(const onnx::GraphProto& source);
    void read_node(const onnx::NodeProto& node);
    void read_branch(const onnx::NodeProto& node, const NodeReader& reader);
    void define_outputs(const onnx::NodeProto& node, const Values& outputs);
    TensorId output_named(const std::string& name);
    void defer(const onnx::NodeProto& node);
    void leave_out(const onnx::NodeProto& node);
    bool is_computed(const std::string& name) const;
    bool is_wanted(const std::string& name) const;
    void require_new(const std::string& name) const;
    const Value& find(const std::string& name);

    Builder builder_;
    Settings settings_;
    NodeReader::Context context_;
    ClassifierTail naming_;
    TailBuilder tail_;
    std::unordered_map<std::string, const onnx::TensorProto*> stored_;
    std::unordered_map<std::string, const onnx::SparseTensorProto*> sparse_;
    std::unordered_map<std::string, int> uses_left_;
    std::unordered_map<std::string, Value> values_;
    std::unordered_map<std::string, bool> lost_;  ///< Whether each would depend on the input.
    std::set<std::string> unsupported_;
    std::set<TensorId> loose_ends_;
};

}  // namespace convscope::onnx_import
