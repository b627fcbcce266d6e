// The PTX instructions behind the tensor-core kernels, with fallbacks where Turing lacks them.
//
// A warp multiplies a 16-row by an 8-row tile, each two 16-byte chunks deep, into 16x8 sums. Lane
// `4g + t` holds the sums of rows g and g + 8 with columns 2t and 2t + 1.
#pragma once

#include <cuda_runtime.h>

namespace convscope::kernels::cuda {

__device__ inline unsigned shared_address(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// A chunk's index in rows of eight. The XOR swizzle puts eight rows of a column in different
/// banks.
__device__ inline int slot(unsigned row, unsigned column) {
    return row * 8 + (column ^ (row % 8));
}

/// Starts an asynchronous copy of a chunk to shared memory, or of zeros unless it `exists`. It
/// bypasses the L1 cache unless `kIsReadAgain`.
template <bool kIsReadAgain = false>
__device__ void start_copy(uint4* to, const uint4* from, bool exists = true) {
#if __CUDA_ARCH__ >= 800
#define CONVSCOPE_COPY(cache)                                                                  \
    asm volatile(                                                                              \
        "{.reg .pred absent; setp.eq.u32 absent, %2, 0;"                                       \
        "cp.async." cache ".shared.global [%0], [%1], 16, absent;}" ::"r"(shared_address(to)), \
        "l"(from), "r"(unsigned{exists})                                                       \
        : "memory")
    if constexpr (kIsReadAgain) {
        CONVSCOPE_COPY("ca");
    } else {
        CONVSCOPE_COPY("cg");
    }
#undef CONVSCOPE_COPY
#else
    *to = exists ? *from : uint4{};
#endif
}

/// Likewise for a chunk's first `bytes` (0, 8 or 16), through the L1 cache. The rest is zeros.
__device__ inline void start_partial_copy(uint4* to, const uint4* from, int bytes) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(bytes)
                 : "memory");
#else
    const uint4 chunk = bytes > 0 ? *from : uint4{};
    *to = {chunk.x, chunk.y, bytes > 8 ? chunk.z : 0, bytes > 8 ? chunk.w : 0};
#endif
}

/// Likewise for one value, which needs no alignment.
__device__ inline void start_copy(float* to, const float* from, bool exists) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared_address(to)),
                 "l"(from), "r"(exists ? 4 : 0)
                 : "memory");
#else
    *to = exists ? *from : 0.0F;
#endif
}

/// Lets Hopper's wgmma and bulk copies see what this thread has put into shared memory.
__device__ inline void publish_copies() {
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

__device__ inline void end_copy_group() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most the latest `kPending` groups of copies are still in flight.
template <int kPending>
__device__ void await_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
#endif
}

/// Loads four matrices of eight chunks with ldmatrix. Each lane gives the address of one chunk.
__device__ inline void load_fragments(unsigned (&to)[4], const uint4* chunk) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(chunk))
                 : "memory");
}

/// The same, with each matrix transposed.
__device__ inline void load_transposed_fragments(unsigned (&to)[4], const uint4* chunk) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(shared_address(chunk))
                 : "memory");
}

__device__ inline void multiply_halves(float (&sums)[4], const unsigned (&a)[4], unsigned b0,
                                       unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
#pragma unroll
    for (int half = 0; half < 2; ++half) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
            "{%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a[2 * half]), "r"(a[2 * half + 1]), "r"(half == 0 ? b0 : b1));
    }
#endif
}

/// TF32 needs Ampere or later; variants_for offers no variant that uses it on older GPUs.
__device__ inline void multiply_tf32([[maybe_unused]] float (&sums)[4],
                                     [[maybe_unused]] const unsigned (&a)[4],
                                     [[maybe_unused]] unsigned b0, [[maybe_unused]] unsigned b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#endif
}

/// Splits each float into its leading 11 bits, left in `values`, and the remainder in `rests`.
__device__ inline void split_for_tf32(unsigned (&values)[4], unsigned (&rests)[4]) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const unsigned leading = (values[i] + 0x1000U) & 0xFFFFE000U;
        rests[i] = __float_as_uint(__uint_as_float(values[i]) - __uint_as_float(leading));
        values[i] = leading;
    }
}

}  // namespace convscope::kernels::cuda
