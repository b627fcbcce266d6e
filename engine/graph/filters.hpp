#pragma once

#include <compare>
#include <map>
#include <optional>

#include "engine/graph/graph.hpp"

namespace convscope {

/// One weight of a convolution or a dense layer.
struct WeightId {
    static constexpr int kBias = -1;

    TensorId layer = 0;  ///< The layer's output.
    int channel = 0;
    int index = 0;  ///< Within that channel's filter, as [input][y][x]; or kBias.

    auto operator<=>(const WeightId&) const = default;
};

/// New values for some weights.
using WeightEdits = std::map<WeightId, float>;

/// A layer's weights as one filter for each output channel, however the layer stores them. A filter
/// has a kernel for each input channel that it reads.
class Filters {
public:
    /// Those of the layer that the tensor's stages start with, if it has any. The graph must
    /// outlive the result.
    static std::optional<Filters> of(const Graph& graph, TensorId tensor);

    TensorId layer() const { return layer_; }
    /// The tensor that the filters read; for a dense layer, before it was flattened.
    TensorId source() const { return source_; }
    /// The channel of `source` that this kernel of this filter reads.
    int source_channel(int channel, int kernel) const;

    bool is_dense() const { return is_dense_; }
    /// Whether each filter reads the three colours of the input.
    bool is_colour() const { return is_colour_; }
    bool has_bias() const { return parameters_->has_bias; }
    int count() const { return static_cast<int>(parameters_->bias->values.size()); }
    /// Of one filter: its kernels, and their height and width.
    const MapLayout& shape() const { return shape_; }
    int size() const { return shape_.channels * shape_.plane(); }

    bool contains(const WeightId& weight) const;
    float value(const WeightId& weight) const;
    float bias(int channel) const { return parameters_->bias->values[channel]; }
    Floats weights_of(int channel) const;
    /// The kernels of one filter, by falling L2 norm.
    std::vector<int> strongest_kernels(int channel) const;
    /// Where a weight lies among the layer's.
    std::size_t offset_of(int channel, int index) const;

private:
    Filters() = default;

    const Parameters* parameters_ = nullptr;
    TensorId layer_ = 0;
    TensorId source_ = 0;
    MapLayout shape_;
    int groups_ = 1;
    bool is_dense_ = false;
    bool is_transposed_ = false;
    bool is_colour_ = false;
};

/// Whether the graph has this weight.
bool has_weight(const Graph& graph, const WeightId& weight);

/// A copy with those weights changed, all of which it must have. It shares the other layers'.
std::shared_ptr<const Graph> with_edits(const Graph& graph, const WeightEdits& edits);

}  // namespace convscope
