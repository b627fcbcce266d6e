#include "kernels/common/occlusion.hpp"

namespace convscope::kernels::cpu {

void occlude(const OcclusionProblem& problem, const float* image, const Square* squares,
             float* output) {
    for (int copy = 0; copy < problem.copies; ++copy) {
        for (int row = 0; row < problem.channels * problem.height; ++row) {
            for (int x = 0; x < problem.width; ++x) {
                *output++ = squares[copy].covers(row % problem.height, x)
                                ? 0.0F
                                : image[row * problem.width + x];
            }
        }
    }
}

}  // namespace convscope::kernels::cpu
