// The most that a device delivers: the two roofs of a roofline, each measured in a few
// milliseconds.
#pragma once

namespace convscope::kernels {

struct Ceilings {
    double gigabytes = 0;         ///< Each second, from memory that is too large for the caches.
    double gigaflops = 0;         ///< Each second, in fp32.
    double tensor_gigaflops = 0;  ///< With fp16 operands on tensor cores; 0 on a CPU.
};

namespace cpu {
Ceilings measure_ceilings();
}  // namespace cpu

namespace cuda {
Ceilings measure_ceilings();
}  // namespace cuda

}  // namespace convscope::kernels
