#include "engine/runtime/array_copy.hpp"

#include "kernels/cuda/runtime/runtime.hpp"

namespace convscope {

void copy_rows_to_array(const Snapshot& snapshot, std::int64_t first_row, int rows,
                        cudaArray_t array, cudaStream_t stream) {
    constexpr std::size_t kRowBytes = Plan::kArenaRow * sizeof(float);
    const float* first = snapshot.execution().data() + first_row * Plan::kArenaRow;
    kernels::cuda::check(cudaMemcpy2DToArrayAsync(array, 0, 0, first, kRowBytes, kRowBytes, rows,
                                                  cudaMemcpyDeviceToDevice, stream),
                         "copying maps to a texture");
}

}  // namespace convscope
