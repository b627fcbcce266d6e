// Gathering and scattering by computed indices, written once for both devices, and TopK's order.
#pragma once

#include <cstring>

#include "kernels/common/elementwise.hpp"
#include "kernels/common/variant.hpp"

namespace convscope::kernels {

/// Which of its row's values the index of `pick` names, or -1 if it is out of range.
CONVSCOPE_SCALAR int picked_index(const Picks& picks, const float* indices, int pick) {
    const float given = indices[picks.indices.offset(pick)];
    const auto length = static_cast<float>(picks.rows.length);
    if (std::isnan(given) || given < -length || given >= length) return -1;
    return static_cast<int>(given) + (given < 0 ? picks.rows.length : 0);
}

/// The place of the value that `pick` gathers, or -1.
CONVSCOPE_SCALAR int gathered_from(const Picks& picks, const float* indices, int pick) {
    const Rows& rows = picks.rows;
    const int index = picked_index(picks, indices, pick);
    const int outer = pick / rows.inner / picks.count % picks.stored;
    return index < 0 ? -1 : (outer * rows.length + index) * rows.inner + pick % rows.inner;
}

/// Calls `visit(pick)` for each update that a scatter of one item sends to `place`.
template <class Visit>
void for_each_update(const Picks& picks, const float* indices, int place, Visit visit) {
    const int inner = picks.rows.inner;
    const int start =
        picks.picked().start(place / inner / picks.rows.length * inner + place % inner);
    for (int j = 0; j < picks.count; ++j) {
        if (gathered_from(picks, indices, start + j * inner) == place) visit(start + j * inner);
    }
}

/// The derivative of a scatter's result with respect to one of its updates.
CONVSCOPE_SCALAR float scatter_slope(ScatterProblem::Combine combine, float update, float result) {
    if (combine == ScatterProblem::Combine::Mul) return result / update;
    return one_if(combine < ScatterProblem::Combine::Max || result == update);
}

/// One value of a GatherProblem; or, given a scatter's `results`, of that one's gradient.
struct GatherValues {
    Picks picks;
    const float* values;
    const float* indices;
    float* output;
    ScatterProblem::Combine combine = ScatterProblem::Combine::Last;
    const float* updates = nullptr;
    const float* results = nullptr;

    constexpr int count() const { return picks.picked().count(); }
    CONVSCOPE_SCALAR void operator()(int pick) const {
        const int place = gathered_from(picks, indices, pick);
        if (place < 0) {
            output[pick] = results ? 0.0F : NAN;
            return;
        }
        output[pick] = results ? times_slope(values[place],
                                             scatter_slope(combine, updates[pick], results[place]))
                               : values[place];
    }
};

/// One row of a ScatterProblem. A single thread takes its updates in order, so no atomics are
/// needed.
struct ScatterRows {
    ScatterProblem scatter;
    const float* updates;
    const float* indices;
    float* output;
    bool skips_bad_indices = false;

    constexpr int count() const { return scatter.picks.rows.rows(); }
    CONVSCOPE_SCALAR void operator()(int row) const {
        const Picks& picks = scatter.picks;
        const int step = picks.rows.inner;
        float* own = output + picks.rows.start(row);
        const auto fill = [&](float value) {
            for (int k = 0; k < picks.rows.length; ++k) own[k * step] = value;
        };
        fill(identity());
        const float* values = updates + picks.picked().start(row % (picks.stored * step));
        for (int j = 0; j < picks.count; ++j) {
            const int index = picked_index(picks, indices, picks.picked().start(row) + j * step);
            if (index < 0 && skips_bad_indices) continue;
            if (index < 0) return fill(NAN);
            own[index * step] = merged(own[index * step], values[j * step]);
        }
    }
    CONVSCOPE_SCALAR float identity() const {
        using enum ScatterProblem::Combine;
        if (scatter.combine == Max) return -INFINITY;
        return scatter.combine == Min ? INFINITY : one_if(scatter.combine == Mul);
    }
    CONVSCOPE_SCALAR float merged(float so_far, float value) const {
        switch (scatter.combine) {
            case ScatterProblem::Combine::Add: return so_far + value;
            case ScatterProblem::Combine::Mul: return so_far * value;
            case ScatterProblem::Combine::Max: return larger(so_far, value);
            case ScatterProblem::Combine::Min: return -larger(-so_far, -value);
            case ScatterProblem::Combine::Last: break;
        }
        return value;
    }
};

/// output[i] = values[i / run % period], or zero without `values`.
struct FillValues {
    int size;
    float* output;
    const float* values = nullptr;
    int run = 1;
    int period = 1;

    constexpr int count() const { return size; }
    CONVSCOPE_SCALAR void operator()(int i) const {
        output[i] = values ? values[i / run % period] : 0.0F;
    }
};

/// A number that is unique in its row, and larger for what TopK takes earlier.
CONVSCOPE_SCALAR std::uint64_t top_key(float value, int index, bool is_largest) {
    const float tidy = value == 0 ? 0.0F : value;
    std::uint32_t bits = 0;
    std::memcpy(&bits, &tidy, sizeof bits);
    bits = bits >> 31 != 0 ? ~bits : bits | 1U << 31;
    if (std::isnan(value)) bits = ~0U;
    return std::uint64_t{is_largest ? bits : ~bits} << 32 | ~static_cast<std::uint32_t>(index);
}

CONVSCOPE_SCALAR float index_in_key(std::uint64_t key) {
    return static_cast<float>(~static_cast<std::uint32_t>(key));
}

KernelVariants picking_variants(DeviceKind device, const GatherProblem& gather);
KernelVariants picking_variants(DeviceKind device, const ScatterProblem& scatter);
KernelVariants backward_picking_variants(DeviceKind device, const GatherProblem& gather);
KernelVariants backward_picking_variants(DeviceKind device, const ScatterProblem& scatter);

}  // namespace convscope::kernels
