// Each value of `left` is broadcast from where it lies, so that weights need no packed copy.
#include "kernels/cpu/microkernel.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {

#ifdef __x86_64__

namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop the vectors' attributes

struct Avx2 {
    using Vector [[gnu::vector_size(32)]] = float;
    static constexpr int kLanes = 8;
    /// Twelve sums hide the latency of a multiply-add, and leave four registers for operands.
    static constexpr int rows_for(int vectors) { return vectors == 3 ? 4 : 6; }
};

struct Avx512 {
    using Vector [[gnu::vector_size(64)]] = float;
    static constexpr int kLanes = 16;
    static constexpr int rows_for(int /*vectors*/) { return 8; }
};

template <int kRows, int kColumns>
[[gnu::always_inline]] inline void prefetch_rows(const PanelProduct& work, int first) {
    for (const float* tensor : work.upcoming) {
        const float* row =
            tensor + work.first_upcoming + std::ptrdiff_t{first} * work.product_pitch;
#pragma GCC unroll 8
        for (int i = 0; i < kRows; ++i, row += work.product_pitch) {
            for (int column = 0; column < kColumns; column += kLineFloats)
                __builtin_prefetch(row + column, 0, 2);
        }
    }
}

template <class Set, int kRows, int kVectors>
[[gnu::always_inline]] inline void store_rows(const PanelProduct& work, int first,
                                              typename Set::Vector (&sums)[kRows][kVectors]) {
    using Vector = Set::Vector;
    const int rows = std::min(kRows, work.rows - first);
    float* const corner = work.product + std::ptrdiff_t{first} * work.product_pitch;
    const bool is_whole = rows == kRows && work.columns >= kVectors * Set::kLanes;
    if (is_whole && work.adds) {
#pragma GCC unroll 24
        for (int n = 0; n < kRows * kVectors; ++n) {
            Vector before;
            std::memcpy(&before,
                        corner + std::ptrdiff_t{n / kVectors} * work.product_pitch +
                            n % kVectors * Set::kLanes,
                        sizeof before);
            sums[n / kVectors][n % kVectors] += before;
        }
    }
    float edge[kRows][kVectors * Set::kLanes];
    float* const to = is_whole ? corner : edge[0];
    const std::ptrdiff_t pitch = is_whole ? work.product_pitch : kVectors * Set::kLanes;
#pragma GCC unroll 24
    for (int n = 0; n < kRows * kVectors; ++n) {
        const Vector sum = sums[n / kVectors][n % kVectors];
        std::memcpy(to + n / kVectors * pitch + n % kVectors * Set::kLanes, &sum, sizeof sum);
    }
    for (int row = 0; row < rows && !is_whole; ++row) {
        float* __restrict out = corner + std::ptrdiff_t{row} * work.product_pitch;
        const int count = std::min(work.columns, kVectors * Set::kLanes);
        for (int i = 0; i < count; ++i) out[i] = (work.adds ? out[i] : 0.0F) + edge[row][i];
    }
}

template <class Set, int kRows, int kVectors>
[[gnu::always_inline]] inline void multiply_rows(const PanelProduct& work, int first) {
    using Vector = Set::Vector;
    const int rows = std::min(kRows, work.rows - first);
    const float* left[kRows];
    Vector sums[kRows][kVectors];
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
        const std::ptrdiff_t own = first + std::min(row, rows - 1);
        left[row] = work.left + own * work.left_pitch;
#pragma GCC unroll 3
        for (Vector& sum : sums[row]) sum = (work.bias ? work.bias[own] : 0.0F) - Vector{};
    }
    prefetch_rows<kRows, kVectors * Set::kLanes>(work, first);
    const float* panel = work.panel;
#pragma GCC unroll 4
    for (int k = 0; k < work.depth; ++k) {
        Vector right[kVectors];
#pragma GCC unroll 3
        for (int i = 0; i < kVectors; ++i, panel += Set::kLanes)
            std::memcpy(&right[i], panel, sizeof(Vector));
#pragma GCC unroll 8
        for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 3
            for (int i = 0; i < kVectors; ++i) sums[row][i] += left[row][k] * right[i];
        }
    }
    store_rows<Set>(work, first, sums);
}

// NOLINTEND(modernize-avoid-c-arrays)

template <class Set, int kVectors>
[[gnu::always_inline]] inline void multiply_all_rows(const PanelProduct& work) {
    constexpr int kRows = Set::rows_for(kVectors);
    constexpr int kFewRows = 4;
    for (int first = 0; first < work.rows;) {
        // Eight rows are four and four, rather than six and a wasteful two.
        const int left = work.rows - first;
        const bool takes_few =
            left <= kFewRows || (kRows < 2 * kFewRows && left > kRows && left <= 2 * kFewRows);
        if (kRows > kFewRows && takes_few) {
            multiply_rows<Set, kFewRows, kVectors>(work, first);
            first += kFewRows;
        } else {
            multiply_rows<Set, kRows, kVectors>(work, first);
            first += kRows;
        }
    }
}

template <class Set>
[[gnu::always_inline]] inline void multiply_with(const PanelProduct& work) {
    if (work.vectors == 3) return multiply_all_rows<Set, 3>(work);
    if (work.vectors == 2) return multiply_all_rows<Set, 2>(work);
    multiply_all_rows<Set, 1>(work);
}

// They take copies, which no store can alias.
[[gnu::target("avx2,fma")]] void multiply_with_avx2(PanelProduct work) {
    multiply_with<Avx2>(work);
}

[[gnu::target("avx512f,fma")]] void multiply_with_avx512(PanelProduct work) {
    multiply_with<Avx512>(work);
}

}  // namespace

int vector_lanes() {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return __builtin_cpu_supports("avx512f") ? Avx512::kLanes : Avx2::kLanes;
}

void multiply_panel(const PanelProduct& work) {
    (vector_lanes() == Avx512::kLanes ? multiply_with_avx512 : multiply_with_avx2)(work);
}

#else

int vector_lanes() {
    return 0;
}

void multiply_panel(const PanelProduct& /*work*/) {}

#endif

}  // namespace convscope::kernels::cpu
