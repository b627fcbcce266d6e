// A device's peak bandwidth and throughput, for a roofline model. Each takes milliseconds to
// measure.
#pragma once

namespace convscope::kernels {

struct Ceilings {
    double gigabytes = 0;         ///< GB/s, from memory that is too large for the caches.
    double gigaflops = 0;         ///< GFLOP/s in fp32.
    double tensor_gigaflops = 0;  ///< With fp16 operands on tensor cores; 0 on a CPU.
};

namespace cpu {
Ceilings measure_ceilings();
}  // namespace cpu

namespace cuda {
Ceilings measure_ceilings();
}  // namespace cuda

}  // namespace convscope::kernels
