#include "engine/onnx/input_shapes.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <onnx/onnx_pb.h>

#include "engine/base/text.hpp"
#include "engine/onnx/builder/shapes.hpp"
#include "engine/onnx/builder/unsupported.hpp"

namespace convscope::onnx_import {
namespace {

constexpr std::int64_t kOpen = -1;
// A dense layer accepts only the size that it was trained on; these are the usual ones.
constexpr std::array kUsualSides{224, 32, 28, 299, 256, 227, 64, 96, 128};

bool is_colour_count(std::int64_t size) {
    return size == 1 || size == 3;
}

Shape declared_shape(const onnx::ValueInfoProto& input, const Shape* example) {
    const auto& type = input.type().tensor_type();
    if (!type.has_shape()) return example ? *example : Shape{1, 3, kOpen, kOpen};
    Shape shape;
    for (const auto& size : type.shape().dim()) {
        shape.push_back(size.has_dim_value() && size.dim_value() >= 0 ? size.dim_value() : kOpen);
    }
    return shape;
}

/// Fills the dynamic axes from the example's last sizes; the batch only if the example is whole.
void fill_from(const Shape& example, bool is_whole, Shape& shape) {
    for (std::size_t back = 1; back <= std::min(example.size(), shape.size()); ++back) {
        std::int64_t& size = shape[shape.size() - back];
        if (size == kOpen && (is_whole || back < shape.size()))
            size = example[example.size() - back];
    }
}

void set_size(Shape& shape, std::size_t rows, PictureSize size) {
    for (const auto& [axis, wanted] :
         {std::pair(rows, size.height), std::pair(rows + 1, size.width)}) {
        if (shape[axis] != kOpen && shape[axis] != wanted) {
            throw InputError(fmt::format("the input's {} is fixed at {}, and cannot be {}",
                                         axis == rows ? "height" : "width", shape[axis], wanted));
        }
        shape[axis] = wanted;
    }
}

const Shape* example_for(const std::string& name, const ImportOptions& options) {
    if (!options.inputs.empty()) return &options.inputs[0].tensor->shape;
    if (options.known_shapes.contains(name)) return &options.known_shapes.at(name);
    return options.input_shape ? &*options.input_shape : nullptr;
}

}  // namespace

DataType input_type(const onnx::ValueInfoProto& input) try {
    return data_type_of(input.type().tensor_type().elem_type());
} catch (const Unsupported&) {
    throw InputError(
        fmt::format("the input '{}' is not a tensor of ordinary numbers", input.name()));
}

DeclaredInput declaration_of(const onnx::ValueInfoProto& input) {
    return {input.name(), declared_shape(input, nullptr),
            element_type_of(input_type(input)).kind == ElementKind::Float};
}

HeldInput held_input(const onnx::ValueInfoProto& input, const ImportOptions& options,
                     const Shape& fed) {
    const auto given = options.held.find(input.name());
    if (given == options.held.end()) {
        Shape shape = declared_shape(input, &fed);
        fill_from(fed, false, shape);
        std::ranges::replace(shape, kOpen, 1);
        const bool is_mask =
            ascii_lowercase(input.name()).ends_with("_mask") && !declaration_of(input).is_float;
        return {
            input.name(),
            std::make_shared<Tensor>(shape, Floats(element_count(shape), is_mask ? 1.0F : 0.0F)),
            !is_mask};
    }
    auto values = std::make_shared<Tensor>(given->second);
    Shape shape = declared_shape(input, &values->shape);
    values->shape = with_rank(values->shape, shape.size());
    fill_from(values->shape, true, shape);
    if (shape != values->shape && (!shape.empty() || values->values.size() != 1)) {
        throw InputError(fmt::format("the input '{}' takes {}, and is given {}", input.name(),
                                     format_shape(shape), format_shape(given->second.shape)));
    }
    values->shape = shape;
    return {input.name(), values};
}

bool looks_channels_last(const Shape& shape) {
    const auto is_side = [](std::int64_t size) { return size == kOpen || size > 4; };
    return shape.size() == 4 && is_colour_count(shape[3]) && is_side(shape[1]) &&
           (is_side(shape[2]) || shape[2] > 1);
}

bool may_be_hwc(const onnx::ValueInfoProto& input) {
    const Shape shape = declared_shape(input, nullptr);
    return shape.size() == 3 && looks_channels_last(with_rank(shape, 4));
}

InputShapes input_shapes(const onnx::ValueInfoProto& input, const ImportOptions& options,
                         bool is_hwc) {
    const bool is_test_case = !options.inputs.empty();
    const Shape* example = example_for(input.name(), options);
    Shape shape = declared_shape(input, example);
    const bool is_picture = shape.size() == 3 || shape.size() == 4;
    const std::size_t rows = shape.size() - (is_hwc || looks_channels_last(shape) ? 3 : 2);
    InputShapes result{.has_open_size =
                           is_picture && (shape[rows] == kOpen || shape[rows + 1] == kOpen)};
    if (options.size && is_picture) set_size(shape, rows, *options.size);
    if (example) fill_from(*example, is_test_case || is_hwc, shape);
    if (!shape.empty() && shape[0] == kOpen && !is_hwc) shape[0] = 1;
    if (shape.size() == 4 && shape[1] == kOpen && !looks_channels_last(shape)) shape[1] = 3;
    result.is_batch_given = is_test_case || (example != nullptr && *example == shape);

    const Value form{shape, input_type(input), is_hwc || looks_channels_last(shape)};
    const auto open = std::ranges::find(shape, kOpen);
    if (open == shape.end()) {
        result.forms = {form};
        return result;
    }
    if (!is_picture) {
        throw InputError(
            fmt::format("axis {} of the input '{}' has no fixed size; give a .npy tensor",
                        open - shape.begin(), input.name()));
    }
    for (const std::int64_t side : kUsualSides)
        std::ranges::replace(result.forms.emplace_back(form).shape, kOpen, side);
    return result;
}

}  // namespace convscope::onnx_import
