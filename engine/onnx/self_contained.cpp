// Embeds a model's external data in the model itself.
#include <vector>

#include <onnx/onnx_pb.h>

#include "engine/base/errors.hpp"
#include "engine/onnx/importer.hpp"

namespace convscope {
namespace {

using namespace onnx_import;

/// Finds the tensors with external data in the graph, its attributes and its subgraphs.
std::vector<onnx::TensorProto*> tensors_in_side_files(onnx::GraphProto& root) {
    std::vector<onnx::TensorProto*> tensors;
    const auto add_sparse = [&](onnx::SparseTensorProto& sparse) {
        tensors.insert(tensors.end(), {sparse.mutable_values(), sparse.mutable_indices()});
    };
    for (std::vector graphs{&root}; !graphs.empty();) {
        onnx::GraphProto& graph = *graphs.back();
        graphs.pop_back();
        for (auto& tensor : *graph.mutable_initializer()) tensors.push_back(&tensor);
        for (auto& sparse : *graph.mutable_sparse_initializer()) add_sparse(sparse);
        for (auto& node : *graph.mutable_node()) {
            for (auto& attribute : *node.mutable_attribute()) {
                if (attribute.has_t()) tensors.push_back(attribute.mutable_t());
                if (attribute.has_sparse_tensor()) add_sparse(*attribute.mutable_sparse_tensor());
                if (attribute.has_g()) graphs.push_back(attribute.mutable_g());
            }
        }
    }
    std::erase_if(tensors, [](const onnx::TensorProto* tensor) {
        return tensor->data_location() != onnx::TensorProto::EXTERNAL;
    });
    return tensors;
}

}  // namespace

std::optional<OnnxFile> OnnxFile::self_contained(std::int64_t most_bytes) const try {
    if (tensors_in_side_files(*model_->mutable_graph()).empty()) return *this;
    OnnxFile whole = *this;
    whole.model_ = std::make_shared<onnx::ModelProto>(*model_);
    const std::vector tensors = tensors_in_side_files(*whole.model_->mutable_graph());
    const auto bytes_of = [](const onnx::TensorProto* tensor) {
        return element_count(Shape(tensor->dims().begin(), tensor->dims().end())) *
               element_type_of(data_type_of(tensor->data_type())).bytes;
    };
    std::int64_t total = 0;
    for (const onnx::TensorProto* tensor : tensors) total += bytes_of(tensor);
    if (total > most_bytes) return std::nullopt;
    ExternalData external_data(place_on_disk());
    for (onnx::TensorProto* tensor : tensors) {
        tensor->set_raw_data(external_data.read(*tensor, bytes_of(tensor)));
        tensor->clear_external_data();
        tensor->clear_data_location();
    }
    return whole;
} catch (const InputError&) {
    return std::nullopt;  // The model may well run without that tensor.
}

}  // namespace convscope
