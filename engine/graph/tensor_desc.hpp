// A tensor's description: what is known about it before it has values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/tensor.hpp"

namespace convscope {

/// An index into Graph::tensors.
using TensorId = int;

/// A tensor viewed as CxHxW feature maps. A vector's units are channels of one value each.
struct MapLayout {
    int channels = 0;
    int height = 1;
    int width = 1;
    int depth = 1;           ///< A volume's slices, each of height x width.
    bool is_signal = false;  ///< Each channel is one row, which is drawn as a line plot.

    /// The values of one channel.
    int plane() const { return depth * height * width; }
    int slice() const { return height * width; }
    /// The slice at this share of the depth.
    int slice_at(float share) const {
        return std::clamp(static_cast<int>(share * depth), 0, depth - 1);
    }
    MapLayout one_slice() const { return {channels, height, width, 1, is_signal}; }
    /// Width over height, as it is drawn.
    float aspect() const { return is_signal ? 3.0F : static_cast<float>(width) / height; }
    bool is_vector() const { return plane() == 1; }
    Shape as_picture() const { return {1, channels, height, width}; }
    bool operator==(const MapLayout&) const = default;
};

/// Where a tensor's units lie among its stored values. Positions count through the grid, and go on
/// through any tokens that are set apart from it.
struct ValueOrder {
    int channels = 0;
    int positions = 1;
    int first = 0;  ///< The token at position 0.
    bool is_interleaved = false;

    int step() const { return is_interleaved ? channels : 1; }
    /// A channel's `positions` values start here, `step()` apart.
    int start_of(int channel) const { return is_interleaved ? channel : channel * positions; }
    int index_of(int channel, int position) const {
        return start_of(channel) + (first + position) % positions * step();
    }
    int channel_at(int index) const {
        return is_interleaved ? index % channels : index / positions;
    }
    int position_at(int index) const { return (index / step() + positions - first) % positions; }
};

/// The tokens of a tensor [..., token, channel] that stand for patches of the picture, row by row.
struct TokenGrid {
    int first = 0;  ///< Class and register tokens come before, or after the grid.
    int height = 1;
    int width = 1;
    TensorId maps = 0;  ///< The feature maps that they began as.
    int merged = 1;     ///< How many of those cells a patch spans, along each axis.

    int count() const { return height * width; }
    bool operator==(const TokenGrid&) const = default;
};

/// One value of a tensor.
struct Unit {
    TensorId tensor = 0;
    int channel = 0;
    int position = 0;

    bool operator==(const Unit&) const = default;
};

/// Affine quantisation, where a level is the stored integer: real = (level - zero_point) * scale.
struct Quantisation {
    float scale = 1;
    float zero_point = 0;

    bool operator==(const Quantisation&) const = default;
};

enum class AxisRole : std::uint8_t {
    Batch,
    Channel,  ///< Several axes may have this role; they are then flattened into one.
    Height,
    Width,
    Length,  ///< A long last axis, which is drawn wrapped into rows.
    Depth,
    Time,  ///< The axis of a 1-D network's signal.
};

struct TensorDesc {
    /// Infers the axes' roles from the shape. No other code draws conclusions from a rank.
    static TensorDesc of(Shape shape, bool is_channels_last);

    std::string name;
    Shape shape;  ///< In the model's own layout.
    std::vector<AxisRole> axes;
    /// The model's layout is NHWC or HWC. The values are still stored as NCHW, like those of every
    /// other tensor, and are transposed only on their way to or from a file.
    bool is_channels_last = false;
    /// The PyTorch modules that it was made in, outermost first: "layer4", "layer4.1",
    /// "layer4.1.act2".
    std::vector<std::string> modules;
    /// A unique name derived from `modules`. It is empty if the exporter recorded none.
    std::string module_path;
    bool is_signed = true;     ///< Some input could make a value negative.
    bool is_internal = false;  ///< An intermediate result within one ONNX operator.
    bool is_half =
        false;  ///< Its type is float16. It is held as float32, but overflows as that would.
    std::vector<TensorId> read_by;             ///< The outputs of the nodes that read it, in order.
    std::optional<Quantisation> quantisation;  ///< Set if it is quantised per tensor.
    std::optional<MapLayout> unflattened;      ///< The maps that its flat values stand for.
    std::optional<TokenGrid> tokens;

    /// The name that the user sees, on screen and in `--layer`.
    const std::string& label() const { return module_path.empty() ? name : module_path; }
    /// The size along the first axis with this role.
    std::optional<int> size_of(AxisRole role) const;
    std::int64_t count() const { return element_count(shape); }
    /// The stored value that stands for zero: the zero point, if the tensor is quantised.
    float zero() const { return quantisation ? quantisation->zero_point : 0; }
    Shape stored_shape() const;
    MapLayout layout() const;
    ValueOrder order() const;
    /// From the stored order to [item][channel][plane], without the tokens that are set apart.
    Floats as_maps(Floats stored) const;
    /// Whether it holds the feature maps of one input, as 1xCxHxW or 1xHxWxC.
    bool is_one_feature_stack() const;
    /// Whether the layout breaks each long signal into rows.
    bool is_folded() const;
    /// Whether it holds one grey or RGB picture.
    bool is_picture() const;

    /// These transpose between the stored NCHW and the model's layout, for a batch of any size.
    Tensor in_model_order(Tensor stored) const;
    Tensor in_stored_order(Tensor values) const;
};

}  // namespace convscope
