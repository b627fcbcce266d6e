// LCN over a zero-padded copy of each plane, which leaves one long loop with no tests for edges.
#include <algorithm>
#include <vector>

#include "kernels/cpu/ladders.hpp"
#include "kernels/cpu/vector.hpp"
#include "kernels/scalar.hpp"

namespace convscope::kernels::cpu {
namespace {

CONVSCOPE_VECTORISED void normalise_run(const float* __restrict padded, int pitch, int count,
                                        float* __restrict output) {
    for (int i = 0; i < count; ++i) {
        output[i] = normalise_contrast(padded + i, padded + pitch + i, padded + 2 * pitch + i);
    }
}

void normalise_planes(const LcnProblem& lcn, const Buffers& buffers) {
    const int pitch = lcn.width + 2;
#pragma omp parallel if (lcn.output_count() > kWorthThreads)
    {
        std::vector<float> padded((lcn.height + 2) * pitch);
        std::vector<float> result(lcn.height * pitch);
#pragma omp for
        for (int plane = 0; plane < lcn.planes; ++plane) {
            const int first = plane * lcn.height * lcn.width;
            for (int y = 0; y < lcn.height; ++y) {
                std::copy_n(buffers.input + first + y * lcn.width, lcn.width,
                            &padded[(y + 1) * pitch + 1]);
            }
            normalise_run(padded.data(), pitch, lcn.height * pitch - 2, result.data());
            for (int y = 0; y < lcn.height; ++y) {
                std::copy_n(&result[y * pitch], lcn.width, buffers.output + first + y * lcn.width);
            }
        }
    }
}

}  // namespace

Ladder ladder(const LcnProblem& lcn) {
    return {{.name = "padded plane",
             .summary = "Pads each plane with zeros, then runs over it with vector instructions.",
             .run = [lcn](const Buffers& buffers) { normalise_planes(lcn, buffers); }}};
}

}  // namespace convscope::kernels::cpu
