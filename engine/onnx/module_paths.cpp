#include "engine/onnx/module_paths.hpp"

#include <unordered_map>
#include <unordered_set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <onnx/onnx_pb.h>

#include "engine/base/text.hpp"
#include "engine/io/python_literal.hpp"
#include "engine/onnx/builder/newer_fields.hpp"

namespace convscope::onnx_import {
namespace {

constexpr int kNodeMetadata = 9;
// Bounds what a hostile file can make each of its tensors hold.
constexpr std::size_t kLongestRecord = 2048;

/// torch.export writes "['', 'layer4', 'layer4.1', 'add_7']": the root, the modules, and the node.
std::vector<std::string> modules_in_metadata(const onnx::NodeProto& node) {
    for (const std::string& bytes : field_of(node, kNodeMetadata)) {
        onnx::StringStringEntryProto entry;
        if (!entry.ParseFromString(bytes) || entry.key() != "pkg.torch.onnx.name_scopes" ||
            entry.value().size() > kLongestRecord)
            continue;
        const auto scopes =
            nlohmann::json::parse(python_literal_as_json(entry.value()), nullptr, false);
        std::vector<std::string> modules;
        for (std::size_t i = 1; scopes.is_array() && i + 1 < scopes.size(); ++i) {
            if (scopes[i].is_string()) modules.push_back(scopes[i].get<std::string>());
        }
        return modules;
    }
    return {};
}

/// TorchScript's exporter writes "/layer4/layer4.1/act2/Relu". A numbered child repeats its
/// parent's name, unless the parent is a ModuleList, which is not called and so is not listed.
std::vector<std::string> modules_in_name(std::string_view name) {
    if (!name.starts_with('/') || name.size() > kLongestRecord) return {};
    std::vector<std::string> modules;
    std::string path;
    std::string parent;
    for (std::size_t start = 1, end = 0; (end = name.find('/', start)) != std::string_view::npos;
         start = end + 1) {
        const std::string_view part = name.substr(start, end - start);
        if (part.empty()) return {};
        if (!parent.empty() && part.starts_with(parent + ".")) {
            path += part.substr(parent.size());
        } else {
            path += fmt::format("{}{}", path.empty() ? "" : ".", part);
        }
        modules.push_back(path);
        parent = part;
    }
    return modules;
}

}  // namespace

std::vector<std::string> modules_of(const onnx::NodeProto& node) {
    // A constant's values would be copied for nothing.
    if (node.op_type() == "Constant") return {};
    const std::vector<std::string> modules = modules_in_metadata(node);
    return modules.empty() ? modules_in_name(node.name()) : modules;
}

void name_by_modules(Graph& graph) {
    std::unordered_map<std::string, TensorId> outputs;
    std::unordered_set<std::string> taken;
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        taken.insert(graph.tensors[tensor].name);
        for (const std::string& module : graph.tensors[tensor].modules) outputs[module] = tensor;
    }
    std::unordered_map<std::string, int> repeats;
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        TensorDesc& desc = graph.tensors[tensor];
        if (desc.modules.empty()) continue;
        const std::string& module = desc.modules.back();
        if (outputs[module] == tensor && (desc.name == module || taken.insert(module).second)) {
            desc.module_path = module;
            continue;
        }
        const std::string stem = module + "." + ascii_lowercase(graph.producer(tensor)->type);
        do {
            const int number = repeats[stem]++;
            desc.module_path = number == 0 ? stem : fmt::format("{}_{}", stem, number);
        } while (outputs.contains(desc.module_path) || !taken.insert(desc.module_path).second);
    }
}

}  // namespace convscope::onnx_import
