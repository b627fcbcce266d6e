// LCN over a zero-padded copy of each plane, which leaves one long loop with no tests for edges.
#include <algorithm>
#include <vector>

#include "kernels/common/scalar.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

CONVSCOPE_VECTORISED void normalise_run(const float* __restrict padded, int pitch, int count,
                                        float* __restrict output) {
    for (int i = 0; i < count; ++i) {
        output[i] = normalise_contrast(padded + i, padded + pitch + i, padded + 2 * pitch + i);
    }
}

void pad_plane(const LcnProblem& lcn, const float* plane, std::vector<float>& padded) {
    for (int y = 0; y < lcn.height; ++y) {
        std::copy_n(plane + y * lcn.width, lcn.width, &padded[(y + 1) * (lcn.width + 2) + 1]);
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
            pad_plane(lcn, buffers.input + first, padded);
            normalise_run(padded.data(), pitch, lcn.height * pitch - 2, result.data());
            for (int y = 0; y < lcn.height; ++y) {
                std::copy_n(&result[y * pitch], lcn.width, buffers.output + first + y * lcn.width);
            }
        }
    }
}

/// `padded` is the forward input. `pulls` and `means` are scratch of its size, zero in the padding.
CONVSCOPE_VECTORISED void carry_plane_back(const LcnProblem& lcn, const float* __restrict padded,
                                           const float* __restrict gradient,
                                           float* __restrict pulls, float* __restrict means,
                                           float* __restrict output) {
    const int width = lcn.width;
    const int pitch = width + 2;
    for (int y = 0; y < lcn.height; ++y) {
        for (int x = 0; x < width; ++x) {
            const float* corner = padded + y * pitch + x;
            const ContrastGradient sent = contrast_gradient(
                corner, corner + pitch, corner + 2 * pitch, gradient[y * width + x]);
            output[y * width + x] = sent.direct;
            pulls[(y + 1) * pitch + x + 1] = sent.pull;
            means[(y + 1) * pitch + x + 1] = sent.mean;
        }
    }
    for (int y = 0; y < lcn.height; ++y) {
        for (int tap = 0; tap < 9; ++tap) {
            const int neighbours = (y + tap / 3) * pitch + tap % 3;
            for (int x = 0; x < width; ++x) {
                output[y * width + x] -= pulls[neighbours + x] *
                                         (padded[(y + 1) * pitch + x + 1] - means[neighbours + x]);
            }
        }
    }
}

void carry_planes_back(const LcnProblem& lcn, const Buffers& buffers) {
#pragma omp parallel if (lcn.output_count() > kWorthThreads)
    {
        std::vector<float> padded((lcn.height + 2) * (lcn.width + 2));
        std::vector<float> pulls = padded;
        std::vector<float> means = padded;
#pragma omp for
        for (int plane = 0; plane < lcn.planes; ++plane) {
            const int first = plane * lcn.height * lcn.width;
            pad_plane(lcn, buffers.forward_input + first, padded);
            carry_plane_back(lcn, padded.data(), buffers.input + first, pulls.data(), means.data(),
                             buffers.output + first);
        }
    }
}

}  // namespace

KernelVariants variants_for(const LcnProblem& lcn) {
    return {{.name = "padded plane",
             .summary = "Pads each plane with zeros, then runs over it with vector instructions.",
             .run = [lcn](const Buffers& buffers) { normalise_planes(lcn, buffers); }}};
}

KernelVariants backward_variants_for(const LcnProblem& lcn) {
    return {{.name = "padded plane",
             .summary = "Works out what each window sends back, then gathers nine of those.",
             .run = [lcn](const Buffers& buffers) { carry_planes_back(lcn, buffers); }}};
}

}  // namespace convscope::kernels::cpu
