// What is known of a tensor before it has values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/tensor.hpp"

namespace convscope {

/// A place in Graph::tensors.
using TensorId = int;

/// A tensor seen as a stack of pictures. A vector's units are channels of one value each.
struct MapLayout {
    int channels = 0;
    int height = 1;
    int width = 1;

    int plane() const { return height * width; }
    bool is_vector() const { return plane() == 1; }
    Shape as_picture() const { return {1, channels, height, width}; }
    bool operator==(const MapLayout&) const = default;
};

/// One value of a tensor.
struct Unit {
    TensorId tensor = 0;
    int channel = 0;
    int position = 0;

    bool operator==(const Unit&) const = default;
};

/// real = (level - zero_point) * scale
struct Quantisation {
    float scale = 1;
    float zero_point = 0;

    bool operator==(const Quantisation&) const = default;
};

enum class AxisRole : std::uint8_t {
    Batch,
    Channel,  ///< Several may have this role; they are then counted through as one.
    Height,
    Width,
    Length,  ///< Of a long one-dimensional signal, which is drawn folded into rows.
};

struct TensorDesc {
    /// Gives the axes their roles. This is the only place that reads a meaning into a rank.
    static TensorDesc of(Shape shape, bool is_channels_last);

    std::string name;
    Shape shape;  ///< As the model has it.
    std::vector<AxisRole> axes;
    /// The layout is NHWC or HWC. The values are stored channels first all the same, like those of
    /// every other tensor, and change order only on their way to or from a file.
    bool is_channels_last = false;
    /// The PyTorch modules that it was made in, outermost first: "layer4", "layer4.1",
    /// "layer4.1.act2".
    std::vector<std::string> modules;
    /// A name made from those that no other tensor has. Empty if the exporter recorded none.
    std::string module_path;
    bool is_signed = true;     ///< Some input could make a value negative.
    bool is_internal = false;  ///< A step within one of the model's operators.
    bool is_half =
        false;  ///< Its type is float16. It is held as float32, but overflows as that would.
    std::vector<TensorId> read_by;             ///< The outputs of the nodes that take it, in order.
    std::optional<Quantisation> quantisation;  ///< Set if it holds levels that share one scale.
    std::optional<MapLayout> unflattened;      ///< The picture that the model makes of this row.

    /// What people call it, on screen and in `--layer`.
    const std::string& label() const { return module_path.empty() ? name : module_path; }
    /// The size along the first axis with this role.
    std::optional<int> size_of(AxisRole role) const;
    std::int64_t count() const { return element_count(shape); }
    /// What it holds for a real value of zero.
    float zero() const { return quantisation ? quantisation->zero_point : 0; }
    Shape stored_shape() const;
    MapLayout layout() const;
    /// Whether it holds the feature maps of one input, as 1xCxHxW or 1xHxWxC.
    bool is_one_feature_stack() const;
    /// Whether the layout breaks each long signal into rows.
    bool is_folded() const;
    /// Whether it holds one grey or RGB picture.
    bool is_picture() const;

    /// Both take any number of items along the first axis.
    Tensor in_model_order(Tensor stored) const;
    Tensor in_stored_order(Tensor values) const;
};

}  // namespace convscope
