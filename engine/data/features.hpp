// A layer as one vector for each input, and what a data set shows about its channels.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "engine/model/model.hpp"

namespace convscope {

enum class Pooling : std::uint8_t { Mean, Max, None };
constexpr std::array<std::string_view, 3> kPoolingNames{"mean", "max", "none"};

/// What the last layer with weights reads, if that gives the classes; otherwise the output.
TensorId embedding_layer(const Model& model);

/// Turns a quantised tensor's levels into the values that they stand for.
void dequantise(Floats& values, const TensorDesc& tensor);

/// One value for each channel of one item's `maps`. `pooling` is Mean or Max.
void pool_channels(std::span<const float> maps, Pooling pooling, std::span<float> pooled);

/// The values at which a bounded activation is flat. Zero after a ReLU counts as off instead.
struct Saturation {
    float below = 0;
    float above = 0;
};

/// None if the activation has no such bound.
std::optional<Saturation> saturation_of(const Graph& graph, TensorId tensor);

/// Sums over the inputs for one channel, each of a share of its values.
struct ChannelUse {
    double active = 0;  ///< Not zero.
    double saturated = 0;

    bool is_dead() const { return active == 0; }
    bool is_saturated(int inputs) const { return saturated > 0 && 2 * saturated >= inputs; }
};

/// Adds one item's `maps`.
void add_use(std::span<const float> maps, const std::optional<Saturation>& saturation,
             std::span<ChannelUse> channels);

}  // namespace convscope
