// What the CPU kernels share: vector dispatch, the threshold for threads, and the epilogue.
#pragma once

#include <cstdint>

#include "kernels/variant.hpp"

// Compiles a function for several instruction sets; the loader picks one for this processor.
// ThreadSanitizer's run time is not yet up when that choice is made.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define CONVSCOPE_VECTORISED [[gnu::target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")]]
#else
#define CONVSCOPE_VECTORISED
#endif

namespace convscope::kernels::cpu {

/// Below this many values, waking the other threads costs more than they save.
constexpr std::int64_t kWorthThreads = 16384;

/// Fills `count` values of the rectified copy from `first` on, if the caller wants one.
void store_rectified(const Buffers& buffers, int first, int count);

}  // namespace convscope::kernels::cpu
