// Giving the layers of an ONNX file other weights.
#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/base/errors.hpp"
#include "engine/onnx/importer.hpp"
#include "engine/onnx/node_order.hpp"

namespace convscope {
namespace {

/// Gives the nodes of one graph new constant inputs.
class Rewiring {
public:
    explicit Rewiring(onnx::ModelProto& model) : model_(model), graph_(*model.mutable_graph()) {}

    onnx::NodeProto* maker_of(const std::string& name) {
        for (onnx::NodeProto& node : *graph_.mutable_node()) {
            if (std::ranges::count(node.output(), name) > 0) return &node;
        }
        return nullptr;
    }

    void replace(onnx::NodeProto& node, int input, const Tensor& values, bool is_half) {
        const std::string name = fresh_name(node.input(input));
        const int type = type_of(node.input(input), is_half);
        released_.push_back(node.input(input));
        onnx::TensorProto& tensor = *graph_.add_initializer();
        tensor.set_name(name);
        tensor.set_data_type(onnx::TensorProto::FLOAT);
        tensor.mutable_dims()->Add(values.shape.begin(), values.shape.end());
        tensor.set_raw_data(values.values.data(), values.values.size() * sizeof(float));
        if (model_.ir_version() < 4) declare_input(tensor);
        node.set_input(input, type == onnx::TensorProto::FLOAT ? name : cast(name, type));
    }

    /// Removes what only the old inputs needed: their initializers, and the nodes that made them.
    void prune() {
        while (!released_.empty()) {
            const std::string name = released_.back();
            released_.pop_back();
            if (name.empty() || is_used(name)) continue;
            const auto has_name = [&name](const auto& entry) { return entry.name() == name; };
            erase_where(*graph_.mutable_initializer(), has_name);
            erase_where(*graph_.mutable_input(), has_name);
            erase_where(*graph_.mutable_value_info(), has_name);
            const onnx::NodeProto* maker = maker_of(name);
            if (maker == nullptr || maker->output_size() != 1) continue;
            released_.insert(released_.end(), maker->input().begin(), maker->input().end());
            erase_where(*graph_.mutable_node(), [&name](const onnx::NodeProto& node) {
                return node.output_size() == 1 && node.output(0) == name;
            });
        }
        onnx_import::sort_nodes(graph_);
    }

private:
    template <class List, class Predicate>
    static void erase_where(List& list, Predicate predicate) {
        list.erase(std::remove_if(list.begin(), list.end(), predicate), list.end());
    }

    // NOLINTNEXTLINE(misc-no-recursion): no deeper than protobuf nests.
    static bool reads(const onnx::GraphProto& graph, const std::string& name) {
        for (const onnx::NodeProto& node : graph.node()) {
            if (std::ranges::count(node.input(), name) > 0) return true;
            for (const onnx::AttributeProto& attribute : node.attribute()) {
                if (attribute.has_g() && reads(attribute.g(), name)) return true;
            }
        }
        return std::ranges::count(graph.output(), name, &onnx::ValueInfoProto::name) > 0;
    }
    bool is_used(const std::string& name) const { return reads(graph_, name); }

    std::string fresh_name(const std::string& old) const {
        std::string name = old + "_edited";
        while (is_used(name) || is_used(name + "_cast")) name += "_";
        return name;
    }

    int type_of(const std::string& name, bool is_half) const {
        const auto stored = std::ranges::find(graph_.initializer(), name, &onnx::TensorProto::name);
        if (stored != graph_.initializer().end()) return stored->data_type();
        return is_half ? onnx::TensorProto::FLOAT16 : onnx::TensorProto::FLOAT;
    }

    std::string cast(const std::string& name, int type) {
        onnx::NodeProto& node = *graph_.add_node();
        node.set_op_type("Cast");
        node.add_input(name);
        node.add_output(name + "_cast");
        onnx::AttributeProto& to = *node.add_attribute();
        to.set_name("to");
        to.set_type(onnx::AttributeProto::INT);
        to.set_i(type);
        return node.output(0);
    }

    /// Before IR version 4, every initializer is also an input.
    void declare_input(const onnx::TensorProto& tensor) {
        onnx::ValueInfoProto& input = *graph_.add_input();
        input.set_name(tensor.name());
        onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
        type.set_elem_type(tensor.data_type());
        for (const std::int64_t size : tensor.dims())
            type.mutable_shape()->add_dim()->set_dim_value(size);
    }

    onnx::ModelProto& model_;
    onnx::GraphProto& graph_;
    std::vector<std::string> released_;
};

/// The importer has folded these into a dense layer's parameters.
void clear_gemm_factors(onnx::NodeProto& node, bool has_bias) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        if (attribute.name() == "transB") attribute.set_i(0);
        if (attribute.name() == "alpha" || (has_bias && attribute.name() == "beta"))
            attribute.set_f(1);
    }
}

void replace_layer(Rewiring& rewiring, const Graph& graph, TensorId layer) {
    static const std::set<std::string> writable{"Conv",      "ConvTranspose", "FusedConv",
                                                "FusedGemm", "Gemm",          "MatMul"};
    // The steps of one ONNX node come before its named output.
    TensorId named = layer;
    while (graph.tensors[named].is_internal && named + 1 < graph.tensor_count()) ++named;
    onnx::NodeProto* node = rewiring.maker_of(graph.tensors[named].name);
    if (node == nullptr || !writable.contains(node->op_type())) {
        throw InputError(fmt::format("the weights of {} cannot be written to a {}",
                                     graph.tensors[named].label(),
                                     node ? node->op_type() : "branch of an If"));
    }
    const Node& imported = *graph.producer(layer);
    const Parameters& own = *parameters_of(imported.op);
    Tensor weights = *own.weights;
    if (imported.windows.size() == 1) weights.shape.erase(weights.shape.begin() + 2);
    clear_gemm_factors(*node, own.has_bias);
    rewiring.replace(*node, 1, weights, graph.tensors[named].is_half);
    if (own.has_bias)
        rewiring.replace(*node, 2, {{std::ssize(own.bias->values)}, own.bias->values},
                         graph.tensors[named].is_half);
}

}  // namespace

OnnxFile OnnxFile::with_layers(const Graph& graph, std::span<const TensorId> layers) const {
    OnnxFile changed = *this;
    changed.model_ = std::make_shared<onnx::ModelProto>(*model_);
    Rewiring rewiring(*changed.model_);
    for (const TensorId layer : layers) replace_layer(rewiring, graph, layer);
    rewiring.prune();
    return changed;
}

}  // namespace convscope
