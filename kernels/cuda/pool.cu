// Max pooling.
//   naive     a thread for each output, with loops of run-time length: its loads wait in turn
//   unrolled  2x2 and 3x3 windows are unrolled, so all of a window's loads are in flight at once
//   by octets see nhwc/pooling.cu
#include "kernels/cuda/nhwc/variants.hpp"
#include "kernels/cuda/pool.cuh"
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

template <int kSize>
__global__ void max_pool(MaxPoolProblem pool, Buffers buffers) {
    await_inputs();
    const int index = thread_index();
    if (index >= pool.output_count()) return;
    const int x = index % pool.x.output;
    const int y = index / pool.x.output % pool.y.output;
    const int plane = index / pool.x.output / pool.y.output;
    const float* input = buffers.input + plane * pool.y.input * pool.x.input;

    float best = window_maximum<kSize>(pool, input, y, x);
    if (pool.result != MaxPoolProblem::Result::Value) {
        best = pool_index(pool, plane, pool_winner(pool, input, y, x, best));
    }
    buffers.output[index] = best;
}

// The backward pass gathers: each input's thread checks the windows that hold it, with no atomics.
__global__ void unpool(MaxPoolProblem pool, Buffers buffers) {
    await_inputs();
    const int index = thread_index();
    if (index >= pool.input_count()) return;
    const int area = pool.y.input * pool.x.input;
    const int plane = index / area;
    const int here = index % area;
    const float value = buffers.forward_input[index];
    float sum = 0.0F;
    for_each_reader(pool.y, here / pool.x.input, [&](int /*ky*/, int y) {
        for_each_reader(pool.x, here % pool.x.input, [&](int /*kx*/, int x) {
            const int window = (plane * pool.y.output + y) * pool.x.output + x;
            const float gradient = buffers.input[window];
            if (gradient == 0.0F || buffers.forward_output[window] != value) return;
            if (pool_winner(pool, buffers.forward_input + plane * area, y, x, value) == here)
                sum += gradient;
        });
    });
    buffers.output[index] = sum;
}

}  // namespace

KernelVariants variants_for(const MaxPoolProblem& pool) {
    KernelVariants variants{{.name = "naive",
                             .summary = "One thread for each output value.",
                             .run = with_threads(pool.output_count(), max_pool<kAnySize>, pool)}};
    const int size = pool.x.kernel;
    if (pool.y.kernel == size && (size == 2 || size == 3)) {
        const auto kernel = size == 2 ? max_pool<2> : max_pool<3>;
        variants.push_back({.name = "unrolled",
                            .summary = "Issues all of a window's loads at once.",
                            .run = with_threads(pool.output_count(), kernel, pool)});
    }
    // A few octets take longer than single values do, even with a change of form after them.
    constexpr int kFewestForOctets = 1 << 14;
    const KernelVariants more = octet_variants(pool);
    variants.insert(pool.output_count() < kFewestForOctets ? variants.end() - 1 : variants.end(),
                    more.begin(), more.end());
    return variants;
}

KernelVariants backward_variants_for(const MaxPoolProblem& pool) {
    return {{.name = "gather",
             .summary = "Each input collects the gradients of the windows that it won.",
             .run = with_threads(pool.input_count(), unpool, pool)}};
}

}  // namespace convscope::kernels::cuda
