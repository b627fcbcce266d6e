// Transpose, resampling and concatenation.
#include <algorithm>

#include "kernels/common/resample.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

// This many runs are copied side by side, so that a cache line that is fetched is used up.
constexpr int kRunsAtOnce = 16;

void permute_all(const StridedIndex& strided, const Buffers& buffers) {
    const int length = strided.last_size();
    const int step = strided.last_stride();
    const int runs = strided.count() / length;
#pragma omp parallel for if (strided.count() > kWorthThreads)
    for (int first = 0; first < runs; first += kRunsAtOnce) {
        for (int begin = 0; begin < length; begin += 4 * kRunsAtOnce) {
            const int end = std::min(begin + 4 * kRunsAtOnce, length);
            for (int run = first; run < std::min(first + kRunsAtOnce, runs); ++run) {
                const float* from = buffers.input + strided.offset(run * length);
                for (int i = begin; i < end; ++i) buffers.output[run * length + i] = from[i * step];
            }
        }
    }
}

/// Outputs `begin` to `end` of one outer place.
CONVSCOPE_VECTORISED void resample_run(const AxisMap& map, float fill,
                                       const float* __restrict input, int begin, int end,
                                       float* __restrict output) {
    const int inner = map.input.inner;
    for (int j = begin; j < end; ++j, output += inner) {
        const Tap* tap = map.taps.data() + map.starts[j];
        const Tap* const last = map.taps.data() + map.starts[j + 1];
        if (inner == 1) {
            *output = weighted_sum(tap, last, input, 1, fill);
            continue;
        }
        std::fill_n(output, inner, tap == last ? fill : 0.0F);
        for (; tap != last; ++tap) {
            const float* from = input + tap->source * inner;
            const float weight = tap->weight;
            for (int i = 0; i < inner; ++i) output[i] += weight * from[i];
        }
    }
}

void resample_axis(const AxisMap& map, int batch, float fill, const float* input, float* output) {
    const int inner = map.input.inner;
    const int outputs = map.outputs();
    const int at_once = std::max<int>(1, kWorthThreads / std::max(inner, 1));
#pragma omp parallel for collapse(2) if (batch * map.output().count() > kWorthThreads)
    for (int outer = 0; outer < batch * map.input.outer; ++outer) {
        for (int j = 0; j < outputs; j += at_once) {
            resample_run(map, fill, input + outer * map.input.length * inner, j,
                         std::min(j + at_once, outputs), output + (outer * outputs + j) * inner);
        }
    }
}

void join_all(const ConcatProblem& concat, const Buffers& buffers) {
    const int width = concat.width();
    for (int part = 0; part < std::ssize(concat.parts); ++part) {
        const ConcatProblem::Part sizes = concat.parts[part];
        float* output = buffers.output + concat.start_of(part);
        for_each_run(concat.runs * sizes.length, sizes.length, [&](int first, int count) {
            std::copy_n(buffers.operands[part] + first % (sizes.runs * sizes.length), count,
                        output + first / sizes.length * width + first % sizes.length);
        });
    }
}

void take_part(const ConcatProblem& concat, const Buffers& buffers) {
    const int length = concat.parts[buffers.operand].length;
    const int width = concat.width();
    const float* gradient = buffers.input + concat.start_of(buffers.operand);
    for_each_run(concat.runs * length, length, [&](int first, int count) {
        std::copy_n(gradient + first / length * width + first % length, count,
                    buffers.output + first);
    });
}

}  // namespace

KernelVariants variants_for(const PermuteProblem& permute) {
    return only("tiles", "Copies in small tiles, so that reads and writes both stay in the cache.",
                permute_all, permute.strided);
}

KernelVariants backward_variants_for(const PermuteProblem& permute) {
    return variants_for(PermuteProblem{inverse(permute.strided)});
}

KernelVariants variants_for(const ResampleProblem& resample) {
    return {{.name = "by axis",
             .summary = "Works along one axis at a time, from a table of places and weights.",
             .run =
                 [resample](const Buffers& buffers) {
                     for_each_pass(resample, buffers, [&](int pass, const float* in, float* out) {
                         resample_axis((*resample.maps)[pass], resample.batch, resample.fill, in,
                                       out);
                     });
                 },
             .workspace_floats = workspace_for(resample)}};
}

KernelVariants backward_variants_for(const ResampleProblem& resample) {
    return variants_for(transposed(resample));
}

KernelVariants variants_for(const ConcatProblem& concat) {
    return only("copy", "Copies each part's runs into place.", join_all, concat);
}

KernelVariants backward_variants_for(const ConcatProblem& concat) {
    return only("copy", "Copies one part's runs back out.", take_part, concat);
}

}  // namespace convscope::kernels::cpu
