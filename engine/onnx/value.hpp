#pragma once

#include <optional>
#include <vector>

#include "engine/base/errors.hpp"
#include "engine/graph/graph.hpp"
#include "engine/onnx/constant.hpp"

namespace convscope::onnx_import {

/// What a name in the model stands for: a tensor of the graph, or a constant.
struct Value {
    Shape shape;  ///< As the model has it.
    bool is_float = true;
    bool is_channels_last = false;  ///< See TensorInfo. Never set for a constant.
    std::optional<TensorId> tensor;
    Constant constant;

    static Value of(const Constant& constant) {
        return {
            .shape = constant.tensor->shape, .is_float = constant.is_float, .constant = constant};
    }
    static Value of(float number) { return of(Constant::of({{}, {number}})); }
    static Value of_integers(const Shape& shape, Shape values) {
        return of(Constant::of_integers(shape, std::move(values)));
    }

    bool is_constant() const { return !tensor; }
    int rank() const { return static_cast<int>(shape.size()); }
    std::int64_t count() const { return element_count(shape); }
    TensorInfo info() const { return {.shape = shape, .is_channels_last = is_channels_last}; }
    Shape stored_shape() const { return info().stored_shape(); }
    int stored_axis(int axis) const {
        return is_channels_last ? std::array{0, 2, 3, 1}[axis] : axis;
    }
};

using Values = std::vector<Value>;

}  // namespace convscope::onnx_import
