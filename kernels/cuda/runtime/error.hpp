// This is declared apart from runtime.hpp, so that a build without CUDA can catch it too.
#pragma once

#include <stdexcept>

namespace convscope::kernels::cuda {

class CudaError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace convscope::kernels::cuda
