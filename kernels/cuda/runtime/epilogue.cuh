// An epilogue on the GPU. It is interpreted, since every thread takes the same branches, and one
// kernel then serves all runs of layers. A step's branches take as long as its arithmetic on a few
// octets, so a thread should finish several at once.
#pragma once

#include <algorithm>

#include "kernels/common/elementwise.hpp"
#include "kernels/common/overflow.hpp"
#include "kernels/cuda/runtime/octets.cuh"

namespace convscope::kernels::cuda {

/// Pass it to a kernel as __grid_constant__, and call it from one place: its code is long.
class Finisher {
public:
    /// Without an epilogue, results that lie as `maps` go to `buffers.output`.
    Finisher(const Buffers& buffers, const Rows& maps)
        : maps_(maps),
          is_half_(buffers.nhwc_precision == Precision::Half),
          by_plane_(maps.inner),
          by_channels_(maps.length) {
        if (buffers.epilogue == nullptr) {
            add({.result = {buffers.output}});
            return;
        }
        for (const EpilogueStep& step : buffers.epilogue->all()) add(step);
        drop_idle_steps();
    }

    __host__ __device__ const Rows& maps() const { return maps_; }
    /// Whether threads should go along the plane.
    __host__ __device__ bool touches_nchw() const { return touches_nchw_ && maps_.inner > 1; }

    /// Asks for the constants of these channels. Call it before await_inputs.
    __device__ void prefetch_constants(int channel) const {
#pragma unroll 1
        for (int i = 0; i < count_; ++i) {
            const Step& step = steps_[i];
            if (step.code & kHasVector) prefetch(static_cast<const float*>(step.values) + channel);
            if (step.shifts) prefetch(step.shifts + channel);
        }
    }

    __device__ bool has_residual() const { return residual_ != nullptr; }
    __device__ void prefetch_residual(Spot at) const {
        prefetch(residual_ + std::size_t{is_half_ ? 2U : 4U} * nhwc_index(maps_, at));
    }

    template <int kSpots, int kCount>
    __device__ void operator()(const Places<kSpots, kCount>& at,
                               float (&values)[kSpots][kCount]) const {
        // Few epilogues recall anything, so several octets are left in local memory, not registers.
        float spare[2][kSpots][kCount];
        auto& recalled = spare[kSpots * kCount > kOctet ? opaque(0) : 0];
#pragma unroll 1
        for (int i = 0; i < count_; ++i) {
            const Step& step = steps_[i];
            const unsigned code = step.code;
            const Forms result = step.result;
            if (code & kRectifies) {
                for_each(values, [](float& x, int) { x = rectify(x); });
            } else if (code & kCombines) {
                combine(step, at, recalled, values);
            } else if (code & kMaps) {
                apply(step.unary_op, values);
            }
            if (code & (kOverflows | kIsRecalled)) {
                if (code & kOverflows)
                    for_each(values, [](float& x, int) { x = overflow_half(x); });
                if (code & kIsRecalled)
                    for_each(recalled, [&](float& x, int n) { x = nth(values, n); });
            }
            if (result.nhwc && is_half_) {
                at.template store_nhwc<__half>(result.nhwc, maps_, values);
            } else if (result.nhwc) {
                at.template store_nhwc<float>(result.nhwc, maps_, values);
            }
            if (result.nchw) at.store_nchw(result.nchw, maps_, values);
        }
    }

    /// Finishes one value, or an octet.
    template <int kCount>
    __device__ void operator()(Spot spot, float (&values)[1][kCount]) const {
        Places<1, kCount> at;
        at.set(0, maps_, spot);
        (*this)(at, values);
    }

    /// Finishes the value at this index in NCHW.
    __device__ void operator()(int index, float value) const {
        const int plane = by_plane_.divide(index);
        const int item = by_channels_.divide(plane);
        float values[1][1] = {{value}};
        (*this)(Spot{item, plane - item * maps_.length, index - plane * maps_.inner}, values);
    }

private:
    using Kind = EpilogueStep::Kind;
    using Operand = EpilogueStep::Operand;

    /// All that a step branches on, in one word.
    enum Code : unsigned {
        kRectifies = 1 << 0,
        kMaps = 1 << 1,
        kCombines = 1 << 2,
        kOverflows = 1 << 3,
        kIsRecalled = 1 << 4,
        kHasVector = 1 << 5,  ///< These five are the kinds of operand.
        kHasPlanes = 1 << 6,
        kHasNchw = 1 << 7,
        kHasNhwc = 1 << 8,
        kHasOne = 1 << 9,
        kAdds = 1 << 10,
        kMultiplies = 1 << 11,
        kIsSwapped = 1 << 12,
    };

    struct Step {
        Forms result;
        const void* values;
        const float* shifts;
        unsigned code;
        Arithmetic arithmetic;
        UnaryOp unary_op;
    };

    static unsigned code_of(const EpilogueStep& step) {
        const auto flag = [](bool holds, Code code) { return holds ? code : 0U; };
        const unsigned code =
            flag(step.kind == Kind::Relu, kRectifies) | flag(step.kind == Kind::Unary, kMaps) |
            flag(step.overflows, kOverflows) | flag(step.is_recalled, kIsRecalled);
        if (step.kind == Kind::Scale) return code | kCombines | kHasVector;
        if (step.kind != Kind::Binary) return code;
        return code | kCombines | flag(step.operand == Operand::EachChannel, kHasVector) |
               flag(step.operand == Operand::EachPlane, kHasPlanes) |
               flag(step.operand == Operand::OneValue, kHasOne) |
               flag(step.operand == Operand::Whole, step.values ? kHasNchw : kHasNhwc) |
               flag(step.arithmetic == Arithmetic::Add, kAdds) |
               flag(step.arithmetic == Arithmetic::Mul, kMultiplies) |
               flag(step.is_swapped, kIsSwapped);
    }

    static bool is_stored(const Step& step) { return step.result.nchw || step.result.nhwc; }

    /// Whether the step multiplies a sigmoid that nothing else sees by that sigmoid's input.
    bool completes_swish(const EpilogueStep& step) const {
        if (step.operand != Operand::Recalled || step.arithmetic != Arithmetic::Mul || count_ < 2)
            return false;
        const Step& last = steps_[count_ - 1];
        return last.code == kMaps && last.unary_op.function == Function::Sigmoid &&
               !is_stored(last) && (steps_[count_ - 2].code & kIsRecalled) != 0;
    }

    void add(EpilogueStep step) {
        if (completes_swish(step)) {
            --count_;
            step.kind = Kind::Unary;
            step.unary_op = {Function::Swish};
        }
        const unsigned code = code_of(step);
        steps_[count_++] = {step.result,
                            code & kHasNhwc ? step.nhwc_values : step.values,
                            step.kind == Kind::Scale ? step.shifts : nullptr,
                            code,
                            step.arithmetic,
                            step.unary_op};
        touches_nchw_ |= step.result.nchw || code & kHasNchw;
        if (code & kHasNhwc) residual_ = static_cast<const char*>(step.nhwc_values);
    }

    /// Leaves out what nothing sees.
    void drop_idle_steps() {
        bool is_spare_read = false;
        for (int i = count_ - 1; i >= 0; --i) {
            unsigned& code = steps_[i].code;
            if (!is_spare_read) code &= ~kIsRecalled;
            is_spare_read =
                (is_spare_read && (code & kIsRecalled) == 0) ||
                (code & (kCombines | kHasVector | kHasPlanes | kHasNchw | kHasNhwc | kHasOne)) ==
                    kCombines;
        }
        const auto is_idle = [](const Step& step) { return step.code == 0 && !is_stored(step); };
        count_ = static_cast<int>(std::remove_if(steps_, steps_ + count_, is_idle) - steps_);
    }

    template <int kSpots, int kCount>
    __device__ static float nth(const float (&values)[kSpots][kCount], int n) {
        return values[n / kCount][n % kCount];
    }

    template <int kSpots, int kCount, class Visit>
    __device__ static void for_each(float (&values)[kSpots][kCount], Visit visit) {
#pragma unroll
        for (int n = 0; n < kSpots * kCount; ++n) visit(values[n / kCount][n % kCount], n);
    }

    /// Moves each spot's values up by one, and the first to the end.
    template <int kSpots, int kCount>
    __device__ static void rotate(float (&values)[kSpots][kCount]) {
#pragma unroll
        for (int k = 0; k < kCount; ++k) {
            const float first = values[0][k];
#pragma unroll
            for (int i = 1; i < kSpots; ++i) values[i - 1][k] = values[i][k];
            values[kSpots - 1][k] = first;
        }
    }

    /// With the function known, its code is not repeated behind a switch for each value.
    template <int kIndex = 0, int kEnd = kEpilogueFunctions.size(), int kSpots, int kCount>
    __device__ static void apply(UnaryOp unary_op, float (&values)[kSpots][kCount]) {
        using enum Function;
        constexpr int kMiddle = (kIndex + kEnd) / 2;
        constexpr Function kFunction = kEpilogueFunctions[kMiddle];
        if constexpr (kIndex + 1 < kEnd) {
            if (unary_op.function < kFunction) return apply<kIndex, kMiddle>(unary_op, values);
            apply<kMiddle, kEnd>(unary_op, values);
        } else if constexpr (kFunction == Erf || kFunction == Tanh || kFunction == Quantise) {
            // These are long, so the spots take turns.
            unary_op.function = kFunction;
#pragma unroll 1
            for (int i = 0; i < kSpots; ++i, rotate(values)) {
#pragma unroll
                for (float& x : values[0]) x = evaluate(unary_op, x);
            }
        } else {
            unary_op.function = kFunction;
            for_each(values, [&](float& x, int) { x = evaluate(unary_op, x); });
        }
    }

    template <int kSpots, int kCount>
    __device__ void combine(const Step& step, const Places<kSpots, kCount>& at,
                            const float (&recalled)[kSpots][kCount],
                            float (&values)[kSpots][kCount]) const {
        const unsigned code = step.code;
        const auto* floats = static_cast<const float*>(step.values);
        float other[kSpots][kCount];
        if (code & (kHasNchw | kHasNhwc)) {
            Source{code & kHasNchw ? floats : nullptr, step.values, is_half_}.load(maps_, at,
                                                                                   other);
        } else if (code & (kHasVector | kHasPlanes)) {
            at.load_by_channel(floats, maps_, code & kHasPlanes ? maps_.length : 0, other);
        } else if (code & kHasOne) {
            for_each(other, [one = *floats](float& x, int) { x = one; });
        } else {
            for_each(other, [&](float& x, int n) { x = nth(recalled, n); });
        }
        if (code & kAdds) return for_each(values, [&](float& x, int n) { x += nth(other, n); });
        if (code & kMultiplies || step.shifts) {
            for_each(values, [&](float& x, int n) { x = __fmul_rn(x, nth(other, n)); });
            if (step.shifts == nullptr) return;
            at.load_by_channel(step.shifts, maps_, 0, other);
            return for_each(values, [&](float& x, int n) { x += nth(other, n); });
        }
#pragma unroll 1
        for (int i = 0; i < kSpots; ++i, rotate(values), rotate(other)) {
#pragma unroll
            for (int k = 0; k < kCount; ++k) {
                const float a = code & kIsSwapped ? other[0][k] : values[0][k];
                const float b = code & kIsSwapped ? values[0][k] : other[0][k];
                values[0][k] = step.arithmetic == Arithmetic::Div ? a / b
                               : step.arithmetic == Arithmetic::Sub
                                   ? a - b
                                   : evaluate(Arithmetic::PRelu, a, b);
            }
        }
    }

    Rows maps_;
    bool is_half_;
    bool touches_nchw_ = false;
    int count_ = 0;
    Divisor by_plane_;
    Divisor by_channels_;
    const char* residual_ = nullptr;  ///< An operand in NHWC.
    Step steps_[Epilogue::kMostSteps];
};

static_assert(std::ranges::is_sorted(kEpilogueFunctions), "Finisher::apply bisects them");

/// In place of a Finisher, for a ReLU at most. That saves a tiny kernel a tenth of its time.
struct PlainFinisher {
    Rows all;
    float* sums;
    float* rectified;

    __device__ const Rows& maps() const { return all; }
    __device__ void prefetch_constants(int /*channel*/) const {}
    __device__ void operator()(int index, float value) const {
        if (sums) sums[index] = value;
        if (rectified) rectified[index] = rectify(value);
    }
};

/// Calls `launch_with` with the simpler of the two that does what the buffers ask.
template <class Launch>
void with_finisher(const Buffers& buffers, const Rows& maps, Launch launch_with) {
    if (buffers.epilogue == nullptr) return launch_with(PlainFinisher{maps, buffers.output});
    const std::span<const EpilogueStep> steps = buffers.epilogue->all();
    const auto is_plain = [](const EpilogueStep& step, EpilogueStep::Kind kind) {
        return step.kind == kind && !step.overflows && !step.result.nhwc;
    };
    if (steps.size() > 2 || !is_plain(steps[0], EpilogueStep::Kind::Copy) ||
        (steps.size() == 2 && !is_plain(steps[1], EpilogueStep::Kind::Relu)))
        return launch_with(Finisher(buffers, maps));
    launch_with(PlainFinisher{maps, steps[0].result.nchw,
                              steps.size() == 2 ? steps[1].result.nchw : nullptr});
}

}  // namespace convscope::kernels::cuda
