// What the CPU kernels share: vector dispatch, and the threshold for threads.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/common/variant.hpp"

// Compiles a function for several instruction sets; the loader picks one for this processor.
// ThreadSanitizer's run time is not yet up when that choice is made.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define CONVSCOPE_VECTORISED [[gnu::target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")]]
#else
#define CONVSCOPE_VECTORISED
#endif

namespace convscope::kernels::cpu {

constexpr int kLineFloats = 16;  ///< In a cache line.

/// Below this many values, waking the other threads costs more than they save.
constexpr std::int64_t kWorthThreads = 16384;

/// Shares `all` values among the threads: calls `visit(first, count)` for runs that never cross a
/// multiple of `length`.
template <class Visit>
void for_each_run(int all, int length, Visit visit) {
    if (all == 0) return;
    constexpr int kLongest = kWorthThreads / 2;
#pragma omp parallel for collapse(2) if (all > kWorthThreads)
    for (int start = 0; start < all; start += length) {
        for (int i = 0; i < length; i += kLongest) visit(start + i, std::min(kLongest, length - i));
    }
}

}  // namespace convscope::kernels::cpu
