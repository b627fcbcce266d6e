// Resize and Upsample. Coordinates are floats, as in ONNX Runtime: in double precision, some
// nearest neighbours would fall on the other side of a tie.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

constexpr float kFurthestPlace = 1 << 30;

struct Stretch {
    int axis = 0;
    int input = 1;
    int output = 1;
    float scale = 1;
    float exact_output = 1;  ///< Before it was rounded down.
    float crop_start = 0;
    float crop_end = 1;
};

class Resizer {
public:
    explicit Resizer(const NodeReader& node)
        : is_old_(node.opset() < 11),
          is_from_framework_(!node.producer().empty() && node.producer() != "backend-test"),
          mode_(node.text("mode", "nearest")),
          transform_(
              node.text("coordinate_transformation_mode", is_old_ ? "asymmetric" : "half_pixel")),
          rounding_(node.text("nearest_mode", "round_prefer_floor")),
          cubic_a_(node.real("cubic_coeff_a", -0.75F)),
          excludes_outside_(node.flag("exclude_outside")),
          antialiases_(node.flag("antialias")) {
        if (mode_ == "bilinear") mode_ = "linear";
        if (mode_ != "nearest" && mode_ != "linear" && mode_ != "cubic")
            throw Unsupported("in mode " + mode_);
    }

    bool crops() const { return transform_ == "tf_crop_and_resize"; }

    /// Whether ONNX Runtime leaves the axis as it is. It does so if the whole shape is unchanged,
    /// or, when antialiasing, if this axis is.
    bool copies(const Stretch& s, const std::vector<Stretch>& all) const {
        if (crops() || s.scale == 1) return !crops();
        const auto keeps_length = [](const Stretch& one) { return one.output == one.input; };
        return antialiases_ ? keeps_length(s) : std::ranges::all_of(all, keeps_length);
    }

    AxisChange change(const Stretch& s) const {
        const double step = s.output > 1 ? source(s, 1) - source(s, 0) : 1 / s.scale;
        AxisFieldMap field_map{mode_ == "nearest" && !crops() ? step / 2 - 0.5 : source(s, 0),
                               step};
        // Refuses a table that is past the limit.
        table_size({s.output + (antialiases_ ? std::int64_t{s.input} : 0), 4});
        AxisChange change{.axis = s.axis};
        std::vector<kernels::Tap>& taps = change.map.taps;
        for (int j = 0; j < s.output; ++j) {
            const float x = source(s, j);
            // This is also false for NaN. A larger coordinate could not be an index.
            const bool is_near = std::abs(x) <= kFurthestPlace;
            if (!is_near) throw InputError(fmt::format("it reads from the place {}", x));
            const bool is_inside = !crops() || (x >= 0 && x <= s.input - 1);
            if (is_inside && mode_ == "nearest") taps.push_back({nearest(s, x)});
            if (is_inside && mode_ != "nearest") add_taps(s, x, taps);
            for (std::size_t i = change.map.starts.back(); i < taps.size(); ++i) {
                field_map.reach = std::max(field_map.reach,
                                           std::abs(taps[i].source - field_map.first - j * step));
            }
            change.map.end_output();
        }
        change.field_map = field_map;
        return change;
    }

private:
    float source(const Stretch& s, int j) const {
        const float centred = (j + 0.5F) / s.scale - 0.5F;
        const auto last = static_cast<float>(s.input - 1);
        if (transform_ == "half_pixel") return centred;
        if (transform_ == "asymmetric") return j / s.scale;
        if (transform_ == "pytorch_half_pixel") return s.output > 1 ? centred : 0;
        if (transform_ == "tf_half_pixel_for_nn") return (j + 0.5F) / s.scale;
        if (transform_ == "align_corners") {
            const float length = s.scale < 1 && !is_from_framework_ ? s.exact_output : s.output;
            return s.output > 1 ? j * last / (length - 1) : 0;
        }
        if (transform_ == "half_pixel_symmetric") {
            const float offset = s.input / 2.0F * (1 - s.output / s.exact_output);
            return static_cast<float>(offset + (j + 0.5) / s.scale - 0.5);
        }
        if (!crops()) throw Unsupported("with " + transform_);
        if (s.output == 1) return (s.crop_start + s.crop_end) / 2 * last;
        return s.crop_start * last + j * (s.crop_end - s.crop_start) * last / (s.output - 1);
    }

    int nearest(const Stretch& s, float x) const {
        float place = std::ceil(x - 0.5F);
        if (rounding_ == "round_prefer_ceil") place = std::floor(x + 0.5F);
        if (is_old_ ? s.scale >= 1 : rounding_ == "floor") place = std::floor(x);
        if (is_old_ ? s.scale < 1 : rounding_ == "ceil") place = std::ceil(x);
        return static_cast<int>(std::clamp<float>(place, 0, s.input - 1));
    }

    /// The interpolation kernel at distance `d`: linear, or Keys's cubic.
    double filter(double d) const {
        if (mode_ == "linear") return std::max(1 - d, 0.0);
        if (d <= 1) return ((cubic_a_ + 2) * d - (cubic_a_ + 3)) * d * d + 1;
        return d < 2 ? cubic_a_ * (((d - 5) * d + 8) * d - 4) : 0;
    }

    void add_taps(const Stretch& s, double x, std::vector<kernels::Tap>& taps) const {
        const double widening = antialiases_ ? std::max(1.0, 1.0 / s.scale) : 1;
        const double radius = (mode_ == "linear" ? 1 : 2) * widening;
        const std::size_t first = taps.size();
        double total = 0;
        for (auto i = static_cast<int>(std::ceil(x - radius)); i <= x + radius; ++i) {
            const double weight = filter(std::abs(i - x) / widening);
            if (weight == 0 || (excludes_outside_ && (i < 0 || i >= s.input))) continue;
            taps.push_back({std::clamp(i, 0, s.input - 1), static_cast<float>(weight)});
            total += weight;
        }
        for (std::size_t i = first; i < taps.size(); ++i)
            taps[i].weight /= static_cast<float>(total);
    }

    bool is_old_;
    /// If scale * length is not whole, frameworks and ONNX Runtime use the rounded output length.
    /// ONNX's own downsampling examples use the unrounded one, as a hand-built file may intend.
    bool is_from_framework_;
    std::string mode_;
    std::string transform_;
    std::string rounding_;
    double cubic_a_;
    bool excludes_outside_;
    bool antialiases_;
};

Floats scales_of(const NodeReader& node) {
    const int index = node.opset() < 11 ? 1 : 2;
    return node.has_input(index) ? node.sizing(index).tensor->values : node.reals("scales");
}

/// With a policy that keeps the aspect ratio, the one scale for all axes.
std::optional<float> common_scale(const NodeReader& node, const Floats& scales) {
    const std::string policy = node.text("keep_aspect_ratio_policy", "stretch");
    if (policy == "stretch" || scales.empty()) return std::nullopt;
    return policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales);
}

std::vector<Stretch> stretches_of(const NodeReader& node, bool crops) {
    const Value& input = node.input(0);
    const std::vector<int> axes =
        resolve_axes(node.integers("axes", counting(0, input.rank())), input.rank());
    Floats scales = scales_of(node);
    const Shape sizes = scales.empty() ? node.constant_integers(3) : Shape{};
    const Floats crop = crops ? node.constant(1).tensor->values : Floats{};
    if (scales.size() + sizes.size() != axes.size() || (crops && crop.size() != 2 * axes.size()) ||
        input.count() == 0) {
        throw InputError("its scales, sizes or region do not fit an input of " +
                         format_shape(input.shape));
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        scales.push_back(static_cast<float>(sizes[i]) / input.shape[axes[i]]);
    }
    const std::optional<float> common = sizes.empty() ? std::nullopt : common_scale(node, scales);
    Shape shape = input.shape;
    std::vector<Stretch> stretches;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        Stretch s{axes[i], static_cast<int>(input.shape[axes[i]]), 0, common.value_or(scales[i])};
        s.exact_output = sizes.empty() || common ? s.scale * s.input : static_cast<float>(sizes[i]);
        shape[s.axis] = saturated(common ? s.exact_output + 0.5F : s.exact_output);
        if (element_count(shape) == 0)
            throw InputError(fmt::format("a scale of {} leaves nothing", s.scale));
        s.output = static_cast<int>(shape[s.axis]);
        if (crops) std::tie(s.crop_start, s.crop_end) = std::pair(crop[i], crop[axes.size() + i]);
        stretches.push_back(s);
    }
    return stretches;
}

/// Truncates towards zero, as ONNX Runtime does, with a straight-through gradient.
Value truncate_levels(Builder& builder, const Value& blended) {
    constexpr float kJustUnderHalf = 0.499F;
    const Value real = blended.typed(DataType::Float);
    const Value nudge =
        unary(builder, unary(builder, real, {Function::Sign}), {Function::Linear, kJustUnderHalf});
    const Value levels = unary(builder, binary(builder, Arithmetic::Sub, real, nudge),
                               {Function::Quantise, 1, 0, -INFINITY, INFINITY});
    if (blended.tensor) {
        if (const auto known = builder.graph().tensors[*blended.tensor].quantisation)
            builder.set_quantisation(levels, *known);
    }
    return levels.typed(blended.type);
}

Value read_resize(const NodeReader& node) {
    const Resizer resizer(node);
    const std::string mode = node.text("mode", "nearest");
    const bool blends_integers = !node.input(0).is_float() && mode != "nearest";
    if (blends_integers && (mode == "cubic" || node.flag("antialias")))
        throw Unsupported("on integers");
    std::vector<AxisChange> changes;
    const std::vector<Stretch> stretches = stretches_of(node, resizer.crops());
    for (const Stretch& stretch : stretches) {
        if (!resizer.copies(stretch, stretches)) changes.push_back(resizer.change(stretch));
    }
    const Value resized = resample(node.builder(), node.input(0), std::move(changes),
                                   node.real("extrapolation_value", 0));
    return blends_integers ? truncate_levels(node.builder(), resized) : resized;
}

}  // namespace

Readers resize_readers() {
    return {{"Resize", single(read_resize)}, {"Upsample", single(read_resize)}};
}

}  // namespace convscope::onnx_import
