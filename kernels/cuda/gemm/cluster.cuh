// The blocks of a cluster send values into each other's shared memory. A barrier that orders memory
// would flush all a block's stores, so each receiver counts the bytes that arrive instead.
#pragma once

#include <cstdint>

#include "kernels/cuda/gemm/tensor_core.cuh"

namespace convscope::kernels::cuda {

#if __CUDA_ARCH__ >= 900

/// The two halves of a barrier for all the threads of a cluster. It orders no memory.
__device__ inline void arrive_in_cluster() {
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

__device__ inline void await_cluster() {
    asm volatile("barrier.cluster.wait;" ::: "memory");
}

/// An mbarrier in shared memory, which opens when the expected bytes have come.
class Mailbox {
public:
    __device__ explicit Mailbox(void* eight_bytes) : address_(shared_address(eight_bytes)) {}

    /// One thread calls this, before the cluster meets.
    __device__ void expect(int bytes) const {
        asm volatile(
            "mbarrier.init.shared::cta.b64 [%0], 1;"
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
            "fence.mbarrier_init.release.cluster;" ::"r"(address_),
            "r"(bytes)
            : "memory");
    }

    /// Copies whole chunks from this block's shared memory to `to` in another's. The threads that
    /// wrote them must have called publish_copies, and this block must stay until they have come.
    __device__ void send(int block, const float* to, const float* from, int bytes) const {
        asm volatile(
            "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], "
            "%2, [%3];" ::"r"(within(block, shared_address(to))),
            "r"(shared_address(from)), "r"(bytes), "r"(within(block, address_))
            : "memory");
    }

    __device__ void await() const {
        for (unsigned is_open = 0; is_open == 0;) {
            asm volatile(
                "{.reg .pred open; mbarrier.try_wait.parity.shared::cta.b64 open, [%1], 0;"
                "selp.u32 %0, 1, 0, open;}"
                : "=r"(is_open)
                : "r"(address_)
                : "memory");
        }
    }

private:
    __device__ static unsigned within(int block, unsigned address) {
        asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
        return address;
    }

    unsigned address_;
};

#endif

}  // namespace convscope::kernels::cuda
