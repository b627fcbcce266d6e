// Sampling at computed places: the taps' indices and weights are worked out as tensors, and the
// values gathered. Gradients reach the places through the weights.
#include <cmath>

#include <fmt/core.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

struct Taps {
    Value indices;
    Value weights;
};

/// Shorthand for the long formulas below.
struct Formulas {
    Builder& builder;

    Value add(const Value& a, const Value& b) const {
        return binary(builder, Arithmetic::Add, a, b);
    }
    Value sub(const Value& a, const Value& b) const {
        return binary(builder, Arithmetic::Sub, a, b);
    }
    Value mul(const Value& a, const Value& b) const {
        return binary(builder, Arithmetic::Mul, a, b);
    }
    /// gain * (x - zero)
    Value line(const Value& x, float gain, float zero = 0) const {
        return unary(builder, x, {Function::Linear, gain, zero});
    }
    Value clip(const Value& x, float low, float high) const {
        return unary(builder, x, {.function = Function::Clip, .low = low, .high = high});
    }
    Value is_within(const Value& x, float low, float high) const {
        return binary(builder, Arithmetic::Equal, clip(x, low, high), x);
    }

    /// The taps about each of `x`, which has size 1 along its last axis; they lie along that.
    Taps taps_about(const Value& x, int count) const {
        if (count == 1) return {unary(builder, x, {Function::Round}), Value::of(1)};
        const auto row = [](const Floats& numbers) {
            return Value::of(Constant::of({{std::ssize(numbers)}, numbers}));
        };
        // Each tap's weight as a polynomial of the fraction, from the highest power. The cubic is
        // Keys's, with a = -0.75.
        const std::vector<Floats> powers = count == 2
                                               ? std::vector<Floats>{{-1, 1}, {1, 0}}
                                               : std::vector<Floats>{{-0.75F, 1.25F, -1.25F, 0.75F},
                                                                     {1.5F, -2.25F, 1.5F, -0.75F},
                                                                     {-0.75F, 0, 0.75F, 0},
                                                                     {0, 1, 0, 0}};
        const Value low = unary(builder, x, {Function::Floor});
        const Value fraction = sub(x, low);
        Value weights = row(powers[0]);
        for (const Floats& next : std::span(powers).subspan(1))
            weights = add(mul(fraction, weights), row(next));
        return {add(low, row(count == 2 ? Floats{0, 1} : Floats{-1, 0, 1, 2})), weights};
    }

    /// Every pair of a tap of `outer` and one of `inner`, along an axis of `size`. The shapes have
    /// the same rank, and are broadcast but for the last axis.
    Taps crossed(const Taps& outer, const Taps& inner, std::int64_t size) const {
        const auto pairs = [&](Arithmetic arithmetic, const Value& a, const Value& b) {
            if (a.rank() == 0 || b.rank() == 0) return binary(builder, arithmetic, a, b);
            Shape column = a.shape;
            Shape row = b.shape;
            column.push_back(1);
            row.insert(row.end() - 1, 1);
            const Value left = reshape(builder, a, column);
            const Value all = binary(builder, arithmetic, left, reshape(builder, b, row));
            Shape shape(all.shape.begin(), all.shape.end() - 1);
            shape.back() *= all.shape.back();
            return reshape(builder, all, shape);
        };
        return {
            pairs(Arithmetic::Add, line(outer.indices, static_cast<float>(size)), inner.indices),
            pairs(Arithmetic::Mul, outer.weights, inner.weights)};
    }

    /// From maps [n, c, place] and taps [n, point, tap] to [n, c, point].
    Value blended(const Value& maps, const Taps& taps, Reduction reduction) const {
        const Shape& shape = taps.indices.shape;
        const Value picked = gather(
            builder, maps, reshape(builder, taps.indices, {shape[0], 1, shape[1] * shape[2]}), 2);
        const Value terms = reshape(builder, picked, {shape[0], maps.shape[1], shape[1], shape[2]});
        const Value weights = taps.weights.rank() == 0 ? taps.weights
                                                       : reshape(builder, taps.weights,
                                                                 {shape[0], 1, shape[1], shape[2]});
        return reduce(builder, mul(terms, weights), reduction, {3}, false);
    }
};

/// Brings the taps into an axis of `size`, as GridSample's padding_mode says.
Taps padded(const NodeReader& node, const Taps& taps, float size) {
    const Formulas f{node.builder()};
    const std::string mode = node.text("padding_mode", "zeros");
    if (mode == "zeros")
        return {f.clip(taps.indices, 0, size - 1),
                f.mul(taps.weights, f.is_within(taps.indices, 0, size - 1))};
    if (mode == "border" || size == 1) return {f.clip(taps.indices, 0, size - 1), taps.weights};
    if (mode != "reflection") throw Unsupported("with the padding " + mode);
    const bool aligns = node.flag("align_corners");
    const Value phase =
        binary(f.builder, Arithmetic::Mod, taps.indices, Value::of(2 * size - (aligns ? 2 : 0)));
    return {
        binary(f.builder, Arithmetic::Min, phase, f.line(phase, -1, 2 * size - (aligns ? 2 : 1))),
        taps.weights};
}

Value read_grid_sample(const NodeReader& node) {
    const Formulas f{node.builder()};
    const Value& input = real_input(node);
    const Value& grid = node.input(1);
    const int axes = input.rank() - 2;
    if (axes < 1 || grid.rank() != input.rank() || grid.shape.back() != axes ||
        grid.shape[0] != input.shape[0]) {
        throw InputError(fmt::format("a grid of {} does not fit an input of {}",
                                     format_shape(grid.shape), format_shape(input.shape)));
    }
    const std::string mode = node.text("mode", "linear");
    const int blended = mode.ends_with("cubic") ? 4 : 2;
    const int count = mode == "nearest" ? 1 : blended;
    const Value points =
        reshape(f.builder, grid, {grid.shape[0], rows_along(grid.shape, 1, axes + 1).length, axes});
    Taps all;
    for (int axis = 0; axis < axes; ++axis) {
        const auto size = static_cast<float>(input.shape[2 + axis]);
        const bool aligns = node.flag("align_corners");
        // The grid gives x first, from -1 to 1.
        const Value spread = f.line(slice(f.builder, points, 2, axes - 1 - axis, 1),
                                    (aligns ? size - 1 : size) / 2, -1);
        const Taps own =
            padded(node, f.taps_about(aligns ? spread : f.line(spread, 1, 0.5F), count), size);
        all = axis == 0 ? own : f.crossed(all, own, input.shape[2 + axis]);
    }
    const Value maps =
        reshape(f.builder, input,
                {input.shape[0], input.shape[1], rows_along(input.shape, 2, input.rank()).length});
    Shape shape(grid.shape.begin(), grid.shape.end() - 1);
    shape.insert(shape.begin() + 1, input.shape[1]);
    return reshape(f.builder, f.blended(maps, all, Reduction::Sum), shape);
}

class RoiAligner {
public:
    explicit RoiAligner(const NodeReader& node)
        : node_(node),
          f_{node.builder()},
          input_(real_input(node)),
          bins_{node.integer("output_height", 1), node.integer("output_width", 1)},
          ratio_(node.integer("sampling_ratio", 0)),
          is_half_pixel_(node.text("coordinate_transformation_mode",
                                   node.opset() >= 16 ? "half_pixel" : "") == "half_pixel") {
        const Shape& regions = node.input(1).shape;
        if (input_.rank() != 4 || node.input(2).rank() != 1 ||
            regions != Shape{node.input(2).count(), 4} || std::min(bins_[0], bins_[1]) < 1) {
            throw InputError(fmt::format("regions of {} do not fit an input of {}",
                                         format_shape(regions), format_shape(input_.shape)));
        }
    }

    Value result() const {
        // With no ratio, a region's size sets its number of samples.
        if (ratio_ <= 0) node_.sizing(1);
        const Shape& shape = input_.shape;
        const std::int64_t all = node_.input(1).shape[0];
        if (all == 0) return Value::of(Constant::of({{0, shape[1], bins_[0], bins_[1]}, {}}));
        const Value maps = rearrange(f_.builder, input_, shape, {1, 0, 2, 3},
                                     {1, shape[1], shape[0] * shape[2] * shape[3]});
        // On the host, a few regions at a time keep the gathered values small.
        constexpr std::int64_t kRegionsAtOnce = 16;
        const std::int64_t most = input_.is_constant() ? kRegionsAtOnce : all;
        const std::int64_t each = ratio_ <= 0 ? 1 : most;
        Values parts;
        for (std::int64_t first = 0; first < all; first += each)
            parts.push_back(pooled(maps, first, std::min(each, all - first)));
        return parts.size() == 1 ? parts[0] : concat(f_.builder, parts, 0);
    }

private:
    /// [region, bin, tap] along y (0) or x (1).
    Taps taps_along(int axis, const Value& corners) const {
        Builder& builder = f_.builder;
        const std::int64_t regions = corners.shape[0];
        const std::int64_t bins = bins_[axis];
        const Value start = slice(builder, corners, 1, 1 - axis, 1);
        Value length = f_.sub(slice(builder, corners, 1, 3 - axis, 1), start);
        if (!is_half_pixel_) length = f_.clip(length, 1, INFINITY);
        const std::int64_t samples =
            ratio_ > 0 ? ratio_ : saturated(std::ceil(length.constant.tensor->values[0] / bins));
        const std::int64_t taken = std::max<std::int64_t>(samples, 1);
        Floats shares(table_size({bins, taken}));
        for (std::size_t i = 0; i < shares.size(); ++i) shares[i] = (i + 0.5F) / shares.size();
        const Value flat =
            f_.add(start, f_.mul(length, Value::of(Constant::of({{bins * taken}, shares}))));
        const Value places = reshape(builder, flat, {regions, bins * taken, 1});
        const auto size = static_cast<float>(input_.shape[2 + axis]);
        const Taps taps = f_.taps_about(f_.clip(places, 0, size - 1), 2);
        float share = 0;
        if (samples >= 1) share = takes_max() ? 1 : 1.0F / samples;
        const Value weights = f_.mul(taps.weights, f_.line(f_.is_within(places, -1, size), share));
        Shape shape{regions, 1, 1, 2 * taken};
        shape[1 + axis] = bins;
        return {reshape(builder, f_.clip(taps.indices, 0, size - 1), shape),
                reshape(builder, weights, shape)};
    }

    Value pooled(const Value& maps, std::int64_t first, std::int64_t count) const {
        Builder& builder = f_.builder;
        const Value scaled = f_.line(slice(builder, node_.input(1), 0, first, count),
                                     node_.real("spatial_scale", 1));
        const Value corners = is_half_pixel_ ? f_.line(scaled, 1, 0.5F) : scaled;
        const Value items =
            reshape(builder, slice(builder, node_.input(2), 0, first, count).typed(DataType::Float),
                    {count, 1, 1, 1});
        Taps rows = taps_along(0, corners);
        rows.indices = f_.add(rows.indices, f_.line(items, static_cast<float>(input_.shape[2])));
        const Taps taps = f_.crossed(rows, taps_along(1, corners), input_.shape[3]);
        const Shape flat{1, count * bins_[0] * bins_[1], taps.indices.shape.back()};
        const Value values = f_.blended(
            maps, {reshape(builder, taps.indices, flat), reshape(builder, taps.weights, flat)},
            takes_max() ? Reduction::Max : Reduction::Sum);
        const std::int64_t channels = input_.shape[1];
        return rearrange(builder, values, {channels, count, bins_[0] * bins_[1]}, {1, 0, 2},
                         {count, channels, bins_[0], bins_[1]});
    }

    bool takes_max() const { return node_.text("mode", "avg") == "max"; }

    const NodeReader& node_;
    Formulas f_;
    const Value& input_;
    std::array<std::int64_t, 2> bins_;
    std::int64_t ratio_;
    bool is_half_pixel_;
};

Value read_roi_align(const NodeReader& node) {
    return RoiAligner(node).result();
}

/// theta [n, axes, axes + 1] times each point's (x, y, ..., 1).
Value read_affine_grid(const NodeReader& node) {
    const Shape size = node.constant_integers(1);
    const std::int64_t axes = std::ssize(size) - 2;
    if (axes < 1 || node.input(0).shape != Shape{size[0], axes, axes + 1})
        throw InputError("the matrices do not fit the size");
    Shape shape(size.begin() + 2, size.end());
    const std::int64_t count = table_size(shape);
    const bool aligns = node.flag("align_corners");
    Floats points;
    for (std::int64_t point = 0; point < count; ++point) {
        for (std::int64_t axis = axes - 1, rest = point; axis >= 0; rest /= shape[axis--]) {
            const auto i = static_cast<float>(rest % shape[axis]);
            const auto length = static_cast<float>(shape[axis]);
            points.push_back(aligns ? 2 * i / std::max(length - 1, 1.0F) - 1
                                    : (2 * i + 1) / length - 1);
        }
        points.push_back(1);
    }
    const Value moved = matmul(node.builder(), Value::of(Constant::of({{count, axes + 1}, points})),
                               transpose(node.builder(), node.input(0), {0, 2, 1}));
    shape.insert(shape.begin(), size[0]);
    shape.push_back(axes);
    return reshape(node.builder(), moved, shape);
}

}  // namespace

Readers sampling_readers() {
    return {{"AffineGrid", single(read_affine_grid)},
            {"GridSample", single(read_grid_sample)},
            {"RoiAlign", single(read_roi_align)}};
}

}  // namespace convscope::onnx_import
