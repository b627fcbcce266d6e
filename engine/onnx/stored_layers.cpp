// Finding a layer's weights in the file, and writing new ones back.
#include <map>

#include <onnx/onnx_pb.h>

#include "engine/onnx/importer.hpp"

namespace convscope {
namespace {

class Sources {
public:
    explicit Sources(const onnx::GraphProto& graph) {
        for (const auto& tensor : graph.initializer()) initializers_[tensor.name()] = &tensor;
        for (const auto& node : graph.node()) {
            for (const std::string& input : node.input()) ++uses_[input];
            if (node.op_type() == "Expand" && node.output_size() == 1 && node.input_size() == 2)
                expanded_[node.output(0)] = node.input(0);
        }
    }

    /// Finds the float initializer that only this input reads, directly or through an Expand.
    std::optional<StoredValues> behind(std::string name) {
        if (uses_[name] != 1) return std::nullopt;
        const bool is_expanded = expanded_.contains(name);
        if (is_expanded) name = expanded_[name];
        const onnx::TensorProto* tensor = initializers_[name];
        if (!tensor || uses_[name] != 1 || tensor->data_type() != onnx::TensorProto::FLOAT ||
            tensor->dims_size() == 0 || (is_expanded && tensor->dims(0) != 1)) {
            return std::nullopt;
        }
        return StoredValues{name, {tensor->dims().begin(), tensor->dims().end()}};
    }

private:
    std::map<std::string, const onnx::TensorProto*> initializers_;
    std::map<std::string, std::string> expanded_;
    std::map<std::string, int> uses_;
};

std::optional<StoredLayer> stored_layer(const onnx::NodeProto& node, Sources& sources) {
    if ((node.op_type() != "Conv" && node.op_type() != "Gemm") || node.input_size() < 2)
        return std::nullopt;
    const std::optional<StoredValues> weights = sources.behind(node.input(1));
    if (!weights) return std::nullopt;
    StoredLayer layer{*weights};
    if (node.input_size() > 2 && !node.input(2).empty()) {
        layer.bias = sources.behind(node.input(2));
        if (!layer.bias) return std::nullopt;
    }
    for (const auto& attribute : node.attribute()) {
        const std::string& name = attribute.name();
        if ((name == "alpha" || name == "beta") && attribute.f() != 1) return std::nullopt;
        if (name == "transB") layer.is_transposed = attribute.i() != 0;
    }
    return layer;
}

}  // namespace

std::map<std::string, StoredLayer> OnnxFile::stored_layers() const {
    Sources sources(model_->graph());
    std::map<std::string, StoredLayer> layers;
    for (const auto& node : model_->graph().node()) {
        if (const auto layer = stored_layer(node, sources); layer && node.output_size() == 1)
            layers[node.output(0)] = *layer;
    }
    return layers;
}

std::string OnnxFile::bytes_with(const std::map<std::string, Floats>& initializers,
                                 const std::string& card, bool keeps_metadata) const {
    onnx::ModelProto model = *model_;
    for (onnx::TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) {
        const auto found = initializers.find(tensor.name());
        if (found == initializers.end()) continue;
        tensor.clear_float_data();
        tensor.set_raw_data(found->second.data(), found->second.size() * sizeof(float));
    }
    model.clear_metadata_props();
    for (const auto& old : model_->metadata_props()) {
        if (keeps_metadata && old.key() != "convscope" && old.key() != "written_by")
            *model.add_metadata_props() = old;
    }
    onnx::StringStringEntryProto& entry = *model.add_metadata_props();
    entry.set_key("convscope");
    entry.set_value(card);
    return model.SerializeAsString();
}

}  // namespace convscope
