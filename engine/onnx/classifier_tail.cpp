#include "engine/onnx/classifier_tail.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <onnx/onnx_pb.h>

namespace convscope::onnx_import {
namespace {

using Names = std::vector<std::string>;

class TailNodes {
public:
    explicit TailNodes(const onnx::GraphProto& graph) {
        for (const auto& stored : graph.initializer()) tables_[stored.name()] = &stored;
        for (const auto& node : graph.node()) {
            for (const std::string& name : node.output()) makers_[name] = &node;
            if (node.op_type() == "Constant" && node.attribute_size() == 1 &&
                node.output_size() == 1)
                tables_[node.output(0)] = &node.attribute(0).t();
        }
    }

    /// The node that computes a tensor, skipping casts and reshapes. Null for an initializer.
    const onnx::NodeProto* maker(std::string name) const {
        static const std::set<std::string> passing{"Cast",    "Flatten", "Identity",
                                                   "Reshape", "Squeeze", "Unsqueeze"};
        // The nodes are sorted topologically, so this loop ends.
        while (!name.empty() && makers_.contains(name)) {
            const onnx::NodeProto* node = makers_.at(name);
            if (node->input_size() == 0 || !passing.contains(node->op_type())) return node;
            name = node->input(0);
        }
        return nullptr;
    }

    Names strings(const std::string& name) const {
        const auto table = tables_.find(name);
        if (table == tables_.end()) return {};
        return {table->second->string_data().begin(), table->second->string_data().end()};
    }

private:
    std::map<std::string, const onnx::NodeProto*> makers_;
    std::map<std::string, const onnx::TensorProto*> tables_;
};

Names classes_of(const onnx::NodeProto& zip_map) {
    Names names;
    for (const auto& attribute : zip_map.attribute()) {
        names.insert(names.end(), attribute.strings().begin(), attribute.strings().end());
        for (const std::int64_t number : attribute.ints()) names.push_back(std::to_string(number));
    }
    return names;
}

/// The top class's name, looked up in a table by an ArgMax of the scores.
struct LookUp {
    std::string scores;
    Names names;  ///< Empty if the table holds numbers.
};

std::optional<LookUp> look_up_in(const onnx::NodeProto& node, const TailNodes& sources) {
    if (node.input_size() != 2) return std::nullopt;
    const Names names = sources.strings(node.input(0));
    if (node.op_type() != "ArrayFeatureExtractor" && (node.op_type() != "Gather" || names.empty()))
        return std::nullopt;
    const onnx::NodeProto* winner = sources.maker(node.input(1));
    if (!winner || winner->op_type() != "ArgMax" || winner->input_size() != 1) return std::nullopt;
    return LookUp{winner->input(0), names};
}

/// The nodes that lead to `dropped`, and to none of `kept`.
std::set<const onnx::NodeProto*> serving_only(const onnx::GraphProto& graph, const Names& dropped,
                                              const Names& kept) {
    std::set<std::string> for_dropped(dropped.begin(), dropped.end());
    std::set<std::string> needed(kept.begin(), kept.end());
    std::set<const onnx::NodeProto*> nodes;
    for (int i = graph.node_size() - 1; i >= 0; --i) {
        const onnx::NodeProto& node = graph.node(i);
        const auto feeds = [&](const std::set<std::string>& names) {
            return std::any_of(node.output().begin(), node.output().end(),
                               [&](const std::string& name) { return names.contains(name); });
        };
        const bool goes = feeds(for_dropped) && !feeds(needed);
        if (goes) nodes.insert(&node);
        (goes ? for_dropped : needed).insert(node.input().begin(), node.input().end());
    }
    return nodes;
}

}  // namespace

ClassifierTail find_classifier_tail(const onnx::GraphProto& graph) {
    const TailNodes sources(graph);
    ClassifierTail tail;
    std::optional<LookUp> classes;
    bool has_zip_map = false;
    Names dropped;
    for (const auto& output : graph.output()) {
        const onnx::NodeProto* node = sources.maker(output.name());
        if (const auto look_up = node ? look_up_in(*node, sources) : std::nullopt) {
            dropped.push_back(output.name());
            if (!classes) classes = look_up;
            continue;
        }
        tail.outputs.push_back(output.name());
        if (node && node->op_type() == "ZipMap" && !has_zip_map) {
            classes = {output.name(), classes_of(*node)};
            has_zip_map = true;
        }
    }
    if (!classes) return tail;
    std::erase(tail.outputs, classes->scores);
    tail.outputs.insert(tail.outputs.begin(), classes->scores);
    tail.class_names = classes->names;
    tail.naming_nodes = serving_only(graph, dropped, tail.outputs);
    return tail;
}

}  // namespace convscope::onnx_import
