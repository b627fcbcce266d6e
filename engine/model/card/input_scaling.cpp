#include "engine/model/card/input_scaling.hpp"

#include <cmath>
#include <numeric>
#include <span>

namespace convscope {
namespace {

using kernels::Arithmetic;

/// y = gain * x + offset, for each channel of the tensor that has been reached.
class Scaling {
public:
    void multiply(std::span<const float> factors, double power = 1) {
        for (int c = 0; c < 3; ++c) {
            const double factor = std::pow(for_channel(factors, c), power);
            gain_[c] *= factor;
            offset_[c] *= factor;
        }
    }

    void add(std::span<const float> terms, double sign = 1) {
        for (int c = 0; c < 3; ++c) offset_[c] += sign * for_channel(terms, c);
    }

    void reverse_channels() {
        std::swap(gain_[0], gain_[2]);
        std::swap(offset_[0], offset_[2]);
        is_reversed_ = !is_reversed_;
    }

    double gain() const { return std::abs(gain_[1]); }
    /// The value of the input's channel that becomes zero.
    double centre(int channel) const {
        const int c = is_reversed_ ? 2 - channel : channel;
        return -offset_[c] / gain_[c];
    }

private:
    /// A per-pixel mean image is reduced to the mean of each channel, which is a third of it.
    static double for_channel(std::span<const float> values, int channel) {
        const std::size_t third = values.size() / 3;
        if (values.size() % 3 == 0) values = values.subspan(channel * third, third);
        return std::reduce(values.begin(), values.end(), 0.0) / values.size();
    }

    std::array<double, 3> gain_{1, 1, 1};
    std::array<double, 3> offset_{};
    bool is_reversed_ = false;
};

bool apply_constant(const Node& node, Arithmetic arithmetic, Scaling& scaling) {
    const bool comes_first = node.constants[0] != nullptr;
    const Floats& values = node.constants[comes_first ? 0 : 1]->values;
    if (arithmetic == Arithmetic::Add || (arithmetic == Arithmetic::Sub && !comes_first)) {
        scaling.add(values, arithmetic == Arithmetic::Add ? 1 : -1);
    } else if (arithmetic == Arithmetic::Mul || (arithmetic == Arithmetic::Div && !comes_first)) {
        scaling.multiply(values, arithmetic == Arithmetic::Mul ? 1 : -1);
    } else {
        return false;
    }
    return true;
}

/// False if the node does more than scale or move its one input.
bool apply(const Graph& graph, const Node& node, Scaling& scaling) {
    if (node.inputs.size() > 1) return false;
    if (const auto* binary = std::get_if<op::Binary>(&node.op))
        return apply_constant(node, binary->arithmetic, scaling);
    if (const auto* scale = std::get_if<op::Scale>(&node.op)) {
        scaling.multiply(scale->parameters.weights->values);
        scaling.add(scale->parameters.bias->values);
        return true;
    }
    if (node.type == "Slice" || node.type == "Gather") {
        // At a model's start, a Slice or Gather that keeps the shape swaps red and blue.
        const bool swaps = graph.tensors[node.output].shape == graph.tensors[node.inputs[0]].shape;
        if (swaps) scaling.reverse_channels();
        return swaps;
    }
    return is_one_of<op::Reshape, op::Permute>(node.op) || node.type == "Resize" ||
           node.type == "Cast" || node.type == "QuantizeLinear" || node.type == "DequantizeLinear";
}

bool is_near(double value, double wanted, double slack) {
    return std::abs(value - wanted) <= slack * wanted;
}

}  // namespace

ModelSettings proven_by_scaling(const Graph& graph) {
    Scaling scaling;
    bool is_learned = false;
    for (TensorId tensor = Graph::kInput; graph.tensors[tensor].read_by.size() == 1;) {
        const Node& node = *graph.producer(graph.tensors[tensor].read_by[0]);
        if (!apply(graph, node, scaling)) break;
        is_learned = is_learned || node.type == "BatchNormalization";
        tensor = node.output;
    }
    const double gain = scaling.gain();
    const double centre = scaling.centre(1);
    ModelSettings proven;
    // The input's range shows in the mean that is subtracted, or in a factor of 255 or 1/255.
    if ((centre > 20 && centre < 235 && gain < 1.01) ||
        (centre == 0 && is_near(gain, 1 / 255.0, 0.01))) {
        proven.preset = "raw";
    } else if (!is_learned && ((centre > 0.08 && centre < 0.92 && gain > 1.5) ||
                               (centre == 0 && is_near(gain, 255, 0.01)))) {
        proven.preset = "0..1";
    }
    // ImageNet's mean is 104 for blue, 117 for green and 124 for red.
    if (proven.preset && is_near(scaling.centre(0) / centre, 104 / 117.0, 0.02) &&
        is_near(scaling.centre(2) / centre, 124 / 117.0, 0.02)) {
        proven.order = ChannelOrder::Bgr;
    }
    return proven;
}

}  // namespace convscope
