// Apart from runtime.hpp, so that a build with no CUDA can name it too.
#pragma once

#include <stdexcept>

namespace convscope::kernels::cuda {

class CudaError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace convscope::kernels::cuda
