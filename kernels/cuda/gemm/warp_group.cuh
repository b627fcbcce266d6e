// Hopper's wgmma, which exists only in code for sm_90a. Four warps multiply 64 rows by N rows,
// straight from shared memory. Each warp's sums lie as they do after mma, for 16 of the rows.
#pragma once

#include <cstdint>

#include "kernels/cuda/gemm/tensor_core.cuh"

namespace convscope::kernels::cuda {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

constexpr bool kHasWarpGroups = true;

/// Describes rows of 128 bytes, swizzled as by `slot`, from an address that is aligned to 1,024.
/// Adding 1 moves it on by a chunk.
__device__ inline std::uint64_t describe_rows(const uint4* first) {
    constexpr std::uint64_t kSwizzle128 = std::uint64_t{1} << 62;
    constexpr std::uint64_t kEightRowsApart = std::uint64_t{1024 / 16} << 32;
    return kSwizzle128 | kEightRowsApart | 1U << 16 | (shared_address(first) & 0x3FFFFU) >> 4;
}

#define CONVSCOPE_SUMS(j)                                                          \
    "+f"(d[j][0]), "+f"(d[j][1]), "+f"(d[j][2]), "+f"(d[j][3]), "+f"(d[j + 1][0]), \
        "+f"(d[j + 1][1]), "+f"(d[j + 1][2]), "+f"(d[j + 1][3])

__device__ inline void start_product(float (&d)[4][4], std::uint64_t a, std::uint64_t b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15"
        "}, %16, %17, 1, 1, 1, 0, 0;"
        : CONVSCOPE_SUMS(0), CONVSCOPE_SUMS(2)
        : "l"(a), "l"(b));
}

__device__ inline void start_product(float (&d)[8][4], std::uint64_t a, std::uint64_t b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"
        "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
        "}, %32, %33, 1, 1, 1, 0, 0;"
        : CONVSCOPE_SUMS(0), CONVSCOPE_SUMS(2), CONVSCOPE_SUMS(4), CONVSCOPE_SUMS(6)
        : "l"(a), "l"(b));
}

__device__ inline void start_product(float (&d)[16][4], std::uint64_t a, std::uint64_t b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"
        "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,"
        "%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,"
        "%60,%61,%62,%63"
        "}, %64, %65, 1, 1, 1, 0, 0;"
        : CONVSCOPE_SUMS(0), CONVSCOPE_SUMS(2), CONVSCOPE_SUMS(4), CONVSCOPE_SUMS(6),
          CONVSCOPE_SUMS(8), CONVSCOPE_SUMS(10), CONVSCOPE_SUMS(12), CONVSCOPE_SUMS(14)
        : "l"(a), "l"(b));
}

/// The same in TF32, with the 64 rows in registers, as for mma. It ignores `b`'s last 13 bits.
template <bool kAdds = true>
__device__ void start_product(float (&d)[8][4], const unsigned (&a)[4], std::uint64_t b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k8.f32.tf32.tf32 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,"
        "%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
        "}, {%32,%33,%34,%35}, %36, %37, 1, 1;"
        : CONVSCOPE_SUMS(0), CONVSCOPE_SUMS(2), CONVSCOPE_SUMS(4), CONVSCOPE_SUMS(6)
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(int{kAdds}));
}

#undef CONVSCOPE_SUMS

/// Starts adding the product of one step: eight chunks of each row.
template <int kFragments>
__device__ void start_products(float (&sums)[kFragments][4], const uint4* left,
                               const uint4* right) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    const std::uint64_t a = describe_rows(left);
    const std::uint64_t b = describe_rows(right);
#pragma unroll
    for (int k = 0; k < 8; k += 2) start_product(sums, a + k, b + k);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Starts setting `sums` to one step's product of split operands. The small terms come first, so
/// that few of the additions, which truncate, act on a large sum.
__device__ inline void start_split_products(float (&sums)[8][4], const unsigned (&leading)[4][4],
                                            const unsigned (&rests)[4][4], const uint4* right,
                                            const uint4* right_rests) {
    const std::uint64_t b = describe_rows(right);
    const std::uint64_t b_rests = describe_rows(right_rests);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    start_product<false>(sums, rests[0], b);
#pragma unroll
    for (int k = 1; k < 4; ++k) start_product(sums, rests[k], b + 2 * k);
#pragma unroll
    for (int k = 0; k < 4; ++k) start_product(sums, leading[k], b_rests + 2 * k);
#pragma unroll
    for (int k = 0; k < 4; ++k) start_product(sums, leading[k], b + 2 * k);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int kFragments>
__device__ void await_products(float (&sums)[kFragments][4]) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    // Otherwise the compiler may read the sums before that wait.
#pragma unroll
    for (int i = 0; i < 4 * kFragments; ++i) asm volatile("" : "+f"(sums[i / 4][i % 4])::"memory");
}

#else

constexpr bool kHasWarpGroups = false;

template <class Sums>
__device__ void start_products(Sums& sums, const uint4* left, const uint4* right);
template <class... Arguments>
__device__ void start_split_products(Arguments&... arguments);
template <class Sums>
__device__ void await_products(Sums& sums);

#endif

}  // namespace convscope::kernels::cuda
