#include "engine/onnx/importer.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "engine/base/errors.hpp"
#include "engine/onnx/folding.hpp"
#include "engine/onnx/layers.hpp"

namespace convscope {
namespace {

using namespace onnx_import;

constexpr int kOldestOpset = 7;

bool is_standard(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

std::string type_of(const onnx::NodeProto& node) {
    return is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
}

int opset_of(const onnx::ModelProto& model) {
    for (const auto& opset : model.opset_import()) {
        if (!is_standard(opset.domain())) continue;
        if (opset.version() < kOldestOpset) {
            throw InputError(fmt::format("opset {} is too old; {} is the oldest supported",
                                         opset.version(), kOldestOpset));
        }
        return static_cast<int>(opset.version());
    }
    throw InputError("the model names no opset; it may be truncated");
}

/// `example`, if there is one, gives the sizes that the model leaves open.
Shape input_shape(const onnx::ValueInfoProto& input, const Shape* example) {
    const auto& type = input.type().tensor_type();
    if (type.elem_type() != onnx::TensorProto::FLOAT) {
        throw InputError(fmt::format("the input '{}' is not float32", input.name()));
    }
    if (!type.has_shape() && example) return *example;
    if (!type.has_shape())
        throw InputError(fmt::format("the input '{}' has no shape", input.name()));
    Shape shape;
    for (const auto& size : type.shape().dim()) {
        const std::size_t axis = shape.size();
        if (size.has_dim_value() && size.dim_value() >= 0) {
            shape.push_back(size.dim_value());
        } else if (example && axis < example->size()) {
            shape.push_back((*example)[axis]);
        } else if (axis == 0) {
            shape.push_back(1);
        } else {
            throw InputError(fmt::format(
                "axis {} of the input '{}' has no fixed size; export the model with one", axis,
                input.name()));
        }
    }
    return shape;
}

class GraphReader {
public:
    GraphReader(const onnx::GraphProto& source, int opset) : source_(source), opset_(opset) {
        for (const auto& stored : source.initializer()) stored_[stored.name()] = &stored;
        for (const auto& node : source.node()) {
            for (const std::string& name : node.input()) ++uses_left_[name];
        }
    }

    Graph read(const ImportOptions& options) && {
        read_inputs(options);
        refuse_unsupported();
        for (const auto& node : source_.node()) read_node(node);
        for (const auto& output : source_.output()) graph_.outputs.push_back(find(output.name()));
        if (graph_.outputs.empty()) throw InputError("the model has no output");
        return std::move(graph_);
    }

private:
    void read_inputs(const ImportOptions& options) {
        std::size_t position = 0;
        for (const auto& input : source_.input()) {
            if (stored_.contains(input.name())) continue;  // Old exporters list weights here too.
            const Constant* given =
                position < options.inputs.size() ? &options.inputs[position] : nullptr;
            if (position++ == 0) {
                add_tensor(input.name(),
                           input_shape(input, given ? &given->tensor->shape : nullptr));
            } else if (given) {
                constants_[input.name()] = *given;
            } else {
                throw InputError(fmt::format(
                    "the model has a second input, '{}'; only one is supported", input.name()));
            }
        }
        if (position == 0) throw InputError("the model has no input");
    }

    /// Runs before any weights are decoded, so that a refusal is quick and complete.
    void refuse_unsupported() const {
        std::unordered_set<std::string> computed{graph_.tensors[Graph::kInput].name};
        std::set<std::string> unsupported;
        for (const auto& node : source_.node()) {
            const bool is_layer =
                std::any_of(node.input().begin(), node.input().end(),
                            [&](const auto& in) { return computed.contains(in); });
            if (is_layer) computed.insert(node.output().begin(), node.output().end());
            const std::string type = type_of(node);
            if (is_layer ? !find_layer_reader(type) : !find_folder(type)) {
                unsupported.insert(find_layer_reader(type) ? type + " (of constants)" : type);
            }
        }
        if (!unsupported.empty()) {
            throw InputError(
                fmt::format("unsupported operators: {}", fmt::join(unsupported, ", ")));
        }
    }

    void read_node(const onnx::NodeProto& node) {
        const std::string type = type_of(node);
        if (node.output_size() == 0) throw InputError(fmt::format("a {} node has no output", type));
        try {
            bool is_layer = false;
            for (const std::string& name : node.input()) {
                is_layer = is_layer || tensors_.contains(name);
                if (!name.empty() && !tensors_.contains(name)) decode_if_stored(name);
            }
            const NodeReader reader(node, constants_, opset_);
            if (is_layer) {
                const TensorId input = find(node.input(0));
                Layer layer = find_layer_reader(type)(reader, graph_.tensors[input].shape);
                const TensorId output = add_tensor(node.output(0), layer.output);
                graph_.nodes.push_back({std::move(layer.op), {input}, output});
            } else {
                require_new(node.output(0));
                constants_[node.output(0)] = find_folder(type)(reader);
            }
        } catch (const InputError& error) {
            throw InputError(fmt::format("{} '{}': {}", type, node.output(0), error.what()));
        }
        // Factors and quantised forms would otherwise stay beside the weights made from them.
        for (const std::string& name : node.input()) {
            if (--uses_left_[name] == 0) constants_.erase(name);
        }
    }

    void decode_if_stored(const std::string& name) {
        if (constants_.contains(name)) return;
        const auto stored = stored_.find(name);
        if (stored == stored_.end()) throw InputError(fmt::format("'{}' is not available", name));
        constants_[name] = decode_constant(*stored->second);
    }

    void require_new(const std::string& name) const {
        if (name.empty() || tensors_.contains(name) || constants_.contains(name)) {
            throw InputError(fmt::format("the name '{}' is empty or used twice", name));
        }
    }

    TensorId add_tensor(const std::string& name, const Shape& shape) {
        require_new(name);
        element_count(shape);  // Refuses a shape that is past the limit.
        graph_.tensors.push_back({name, shape});
        return tensors_[name] = graph_.tensor_count() - 1;
    }

    TensorId find(const std::string& name) const {
        const auto found = tensors_.find(name);
        if (found == tensors_.end()) {
            throw InputError(fmt::format("'{}' is not a tensor computed from the input", name));
        }
        return found->second;
    }

    const onnx::GraphProto& source_;
    int opset_;
    std::unordered_map<std::string, const onnx::TensorProto*> stored_;
    std::unordered_map<std::string, int> uses_left_;
    std::unordered_map<std::string, TensorId> tensors_;
    Constants constants_;
    Graph graph_;
};

}  // namespace

ImportedModel import_onnx(const Path& file, const ImportOptions& options) {
    onnx::ModelProto model;
    std::uint64_t fingerprint = 0;
    if (const std::string bytes = read_file(file);
        model.ParseFromString(bytes) && model.has_graph()) {
        fingerprint = std::hash<std::string>{}(bytes);
    } else {
        throw FileError(file, "this is not an ONNX model, or it is truncated");
    }
    return naming_file(file, [&] {
        ImportedModel imported{.graph = GraphReader(model.graph(), opset_of(model)).read(options),
                               .fingerprint = fingerprint};
        for (const auto& entry : model.metadata_props()) {
            imported.metadata[entry.key()] = entry.value();
        }
        return imported;
    });
}

}  // namespace convscope
