#include "engine/onnx/builder/windows.hpp"
#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

std::vector<SlidingWindow> windows_of(const NodeReader& node, const Value& input) {
    return read_windows(node, input.shape, node.integers("kernel_shape", {}));
}

/// A maximum is separable: first within each slice, and then across the slices.
Value max_pool_volume(Builder& builder, const Value& input,
                      const std::vector<SlidingWindow>& windows) {
    const Shape& in = input.shape;
    const Shape out = shape_after(windows, in[0], in[1]);
    const Value slices = reshape(builder, input, {in[0], in[1] * in[2], in[3], in[4]});
    const auto plane = static_cast<int>(out[3] * out[4]);
    const Value smaller = builder.add(op::MaxPool{windows[1].axis, windows[2].axis}, {slices},
                                      {{in[0], in[1], in[2], out[3], out[4]}, input.type});
    return builder.with_windows(
        builder.add(op::MaxPool{windows[0].axis, {plane, plane}}, {smaller}, {out, input.type}),
        windows);
}

Values max_pool(const NodeReader& node, const Value& maps) {
    using Result = kernels::MaxPoolProblem::Result;
    const Value input = in_plain_order(node.builder(), maps);
    const std::vector<SlidingWindow> windows = windows_of(node, input);
    if (windows.size() == 3) return {max_pool_volume(node.builder(), input, windows)};
    const std::array<kernels::Axis, 2> axes = in_two_dimensions(windows);
    const ReceptiveFieldMap field_map{AxisFieldMap::of(axes[0]), AxisFieldMap::of(axes[1])};
    const auto pool = [&](Result result, DataType type) {
        return node.builder().add(op::MaxPool{axes[0], axes[1], result}, {input},
                                  {shape_after(windows, input.shape[0], input.shape[1]), type},
                                  input.rank() == 4 ? std::optional(field_map) : std::nullopt);
    };
    Values outputs{node.builder().with_windows(pool(Result::Value, input.type), windows)};
    if (node.wants_output(1)) {
        if (input.count() > kLargestExactFloat)
            throw Unsupported("with indices into so large a tensor");
        outputs.push_back(
            pool(node.flag("storage_order") ? Result::IndexByColumns : Result::IndexByRows,
                 DataType::Int64));
    }
    return outputs;
}

Values read_max_pool(const NodeReader& node) {
    return max_pool(node, node.input(0));
}

Value read_nhwc_max_pool(const NodeReader& node) {
    return with_channels_first(node.builder(), node.input(0),
                               [&](const Value& maps) { return max_pool(node, maps)[0]; });
}

/// Sum and average pooling are separable, so they run along one axis at a time.
Value sum_windows(const NodeReader& node, const Value& input, bool averages) {
    std::vector<AxisChange> changes;
    const std::vector<SlidingWindow> windows = windows_of(node, input);
    for (const auto& [axis, pad_after] : windows) {
        AxisChange change{.axis = 2 + static_cast<int>(changes.size()),
                          .field_map = AxisFieldMap::of(axis)};
        table_size({axis.output, axis.kernel});  // Refuses a table that is past the limit.
        const bool counts_padding = node.flag("count_include_pad");
        for (int output = 0; output < axis.output; ++output) {
            int count = 0;
            for (int tap = 0; tap < axis.kernel; ++tap) {
                const int source = axis.source(output, tap);
                if (axis.contains(source)) change.map.taps.push_back({source});
                // Even with count_include_pad, ceil_mode's extra padding is not counted.
                if (counts_padding ? source < axis.input + pad_after : axis.contains(source))
                    ++count;
            }
            for (std::size_t i = change.map.starts.back(); averages && i < change.map.taps.size();
                 ++i) {
                change.map.taps[i].weight = 1.0F / count;
            }
            change.map.end_output();
        }
        changes.push_back(std::move(change));
    }
    return node.builder().with_windows(resample(node.builder(), input, std::move(changes)),
                                       windows);
}

template <class Sum>
Value p_norm(const NodeReader& node, Sum sum) {
    Builder& builder = node.builder();
    const auto p = static_cast<float>(node.integer("p", 2));
    const Value sizes = unary(builder, real_input(node), {Function::Abs});
    return binary(builder, Arithmetic::Pow,
                  sum(binary(builder, Arithmetic::Pow, sizes, Value::of(p))), Value::of(1 / p));
}

Value read_lp_pool(const NodeReader& node) {
    return p_norm(node, [&](const Value& powers) { return sum_windows(node, powers, false); });
}

Value read_global_lp_pool(const NodeReader& node) {
    return p_norm(node,
                  [&](const Value& powers) { return global_pool(node, powers, Reduction::Sum); });
}

Reader global(Reduction reduction) {
    return single(
        [=](const NodeReader& node) { return global_pool(node, node.input(0), reduction); });
}

}  // namespace

Value global_pool(const NodeReader& node, const Value& input, Reduction reduction) {
    return reduce(node.builder(), input, reduction,
                  resolve_axes(counting(2, input.rank()), input.rank()), true);
}

Value average_pool(const NodeReader& node, const Value& input) {
    return sum_windows(node, input, true);
}

Readers pool_readers() {
    return {
        {"AveragePool",
         single([](const NodeReader& node) { return average_pool(node, node.input(0)); })},
        {"GlobalAveragePool", global(Reduction::Mean)},
        {"GlobalLpPool", single(read_global_lp_pool)},
        {"GlobalMaxPool", global(Reduction::Max)},
        {"LpPool", single(read_lp_pool)},
        {"MaxPool", {read_max_pool}},
        {"com.microsoft.NhwcMaxPool", single(read_nhwc_max_pool)},
    };
}

}  // namespace convscope::onnx_import
