#include "engine/model/guess.hpp"

#include <algorithm>
#include <cmath>

#include "engine/base/text.hpp"

namespace convscope {
namespace {

/// Whether the first thing that happens to the input suits samples of 0..255: Keras's Rescaling,
/// or MATLAB's mean image.
bool normalises_for_itself(const Graph& graph) {
    for (const Node& node : graph.nodes) {
        if (has_filters(node.op)) return false;
        if (const auto* scale = std::get_if<op::Scale>(&node.op)) {
            return std::abs(scale->parameters.weights->values[0]) < 0.1F;
        }
        const auto* binary = std::get_if<op::Binary>(&node.op);
        if (binary == nullptr || node.inputs.size() > 1) continue;
        const float size = largest_finite_magnitude(
            (node.constants[0] ? node.constants[0] : node.constants[1])->values);
        return binary->arithmetic == kernels::Arithmetic::Mul ? size < 0.1F : size > 10;
    }
    return false;
}

std::string likeliest_preset(const Graph& graph, const std::string& producer, bool gives_classes) {
    const TensorInfo& input = graph.tensors[Graph::kInput];
    if (normalises_for_itself(graph)) return "raw";
    if (input.layout().channels == 1 || !gives_classes) return "0..1";
    if (producer.find("caffe") != std::string::npos) return "caffe";
    return input.is_channels_last ? "-1..1" : "torchvision";
}

bool is_rounding(const Node& node) {
    return node.type == "QuantizeLinear" || node.type == "DequantizeLinear";
}

}  // namespace

ModelSettings guess_preprocessing(const Graph& graph,
                                  const std::map<std::string, std::string>& metadata) {
    const auto property = [&](const std::string& key) {
        return metadata.contains(key) ? ascii_lowercase(metadata.at(key)) : "";
    };
    const MapLayout input = graph.tensors[Graph::kInput].layout();
    const MapLayout output = graph.tensors[graph.outputs[0]].layout();
    const bool reads_digits = input.channels == 1 && input.width == input.height &&
                              input.width >= 28 && input.width <= 32 &&
                              output == MapLayout{.channels = 10};
    ModelSettings guess{
        .fit = reads_digits ? Fit::Digit : Fit::Crop,
        .preset = likeliest_preset(graph, property("producer_name"), output.is_vector())};
    // ONNX's own image metadata, which Windows ML's models carry.
    const std::map<std::string, std::string> ranges{
        {"nominalrange_0_255", "raw"}, {"normalized_0_1", "0..1"}, {"normalized_1_1", "-1..1"}};
    if (const auto range = ranges.find(property("Image.NominalPixelRange"));
        range != ranges.end()) {
        guess.preset = range->second;
    }
    if (property("Image.BitmapPixelFormat").starts_with("bgr")) guess.order = ChannelOrder::Bgr;
    return guess;
}

OutputKind guess_output_kind(const Graph& graph, TensorId output) {
    const MapLayout layout = graph.tensors[output].layout();
    const Node* node = graph.producer(output);
    while (node != nullptr &&
           (is_one_of<op::Reshape, op::Permute, op::Resample>(node->op) || is_rounding(*node))) {
        node = graph.producer(node->inputs[0]);
    }
    const auto* softmax = node ? std::get_if<op::Softmax>(&node->op) : nullptr;
    const auto* unary = node ? std::get_if<op::Unary>(&node->op) : nullptr;
    if (softmax != nullptr && !softmax->is_log) return OutputKind::Probabilities;
    // A softmax of one value is always 1, and sigmoids are each a verdict of their own.
    const bool is_sigmoid = unary != nullptr && unary->curve.function == kernels::Function::Sigmoid;
    if (!layout.is_vector() || layout.channels == 1 || is_sigmoid) return OutputKind::Scores;
    return softmax ? OutputKind::Logits : OutputKind::Unstated;
}

}  // namespace convscope
