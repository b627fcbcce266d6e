#include "kernels/common/occlusion.hpp"
#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {
namespace {

// A thread for each value of the image, which it writes to every copy.
__global__ void stamp_squares(OcclusionProblem problem, const float* image, const Square* squares,
                              float* output) {
    await_inputs();
    const int index = thread_index();
    if (index >= problem.image_count()) return;
    const int y = index / problem.width % problem.height;
    const int x = index % problem.width;
    const float value = image[index];
    for (int copy = 0; copy < problem.copies; ++copy) {
        output[copy * problem.image_count() + index] = squares[copy].covers(y, x) ? 0.0F : value;
    }
}

}  // namespace

void occlude(const OcclusionProblem& problem, const float* image, const Square* squares,
             float* output, CUstream_st* stream) {
    launch(stamp_squares, divide_up(problem.image_count(), kBlock), kBlock, stream, problem, image,
           squares, output);
}

}  // namespace convscope::kernels::cuda
