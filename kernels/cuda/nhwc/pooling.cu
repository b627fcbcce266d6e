// Max pooling and the global average pool, by octets.
#include "kernels/cuda/nhwc/variants.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kPoolThreads = 128;

/// A tap outside the input reads the nearest one inside, which is in the window too.
template <int kSide>
__global__ void __launch_bounds__(kPoolThreads)
    pool_octets(const __grid_constant__ MaxPoolProblem pool, Divisor by_width, OctetOrder order,
                Source source, const __grid_constant__ Finisher finish) {
    Spot at;
    const bool exists = order.find(thread_index(), at);
    const int y = by_width.divide(at.place);
    const int x = at.place - y * pool.x.output;
    const Rows maps{1, pool.planes_per_item, pool.y.input * pool.x.input};
    await_inputs();
    if (!exists) return;
    Octet best[1];
    const auto visit_window = [&](auto load) {
#pragma unroll
        for (int tap = 0; tap < kSide * kSide; ++tap) {
            const int row = min(max(pool.y.source(y, tap / kSide), 0), pool.y.input - 1);
            const int column = min(max(pool.x.source(x, tap % kSide), 0), pool.x.input - 1);
            Octet values;
            load(Spot{at.item, at.channel, row * pool.x.input + column}, values);
#pragma unroll
            for (int i = 0; i < kOctet; ++i)
                best[0][i] = tap == 0 ? values[i] : larger_at_once(best[0][i], values[i]);
        }
    };
    // The form is chosen outside the loop, so that all its loads are in flight at once.
    if (source.nchw) {
        visit_window([&](Spot from, Octet& to) {
            const float* first = source.nchw + nchw_index(maps, from);
#pragma unroll
            for (int i = 0; i < kOctet; ++i)
                to[i] = first[min(i, maps.length - 1 - from.channel) * maps.inner];
        });
    } else if (source.is_half) {
        visit_window([&](Spot from, Octet& to) {
            load_octet(static_cast<const __half*>(source.nhwc) + nhwc_index(maps, from), to);
        });
    } else {
        visit_window([&](Spot from, Octet& to) {
            load_octet(static_cast<const float*>(source.nhwc) + nhwc_index(maps, from), to);
        });
    }
    finish(at, best);
}

bool has_plain_windows(const Axis& axis) {
    return axis.dilation == 1 && axis.source(0, axis.kernel - 1) >= 0 &&
           axis.source(axis.output - 1, 0) < axis.input;
}

// Grid: items x sets of octets. Block: the octets of a set x pixels.
template <class Stored>
__global__ void __launch_bounds__(1024)
    average_octets(Rows maps, int abreast, const void* tensor, float* output) {
    extern __shared__ float of_warps[];  // [warp][channel]
    const int width = abreast * kOctet;
    const int own = threadIdx.x % abreast;
    const int first_channel = blockIdx.y * abreast * kOctet;
    const int channel = first_channel + own * kOctet;
    await_inputs();
    Octet sums = {};
    if (channel < maps.length) {
#pragma unroll 4
        for (int place = threadIdx.x / abreast; place < maps.inner; place += blockDim.x / abreast) {
            Octet values;
            load_octet(static_cast<const Stored*>(tensor) +
                           nhwc_index(maps, {static_cast<int>(blockIdx.x), channel, place}),
                       values);
#pragma unroll
            for (int i = 0; i < kOctet; ++i) sums[i] += values[i];
        }
    }
    for (int distance = abreast; distance < kWarp; distance *= 2) {
#pragma unroll
        for (int i = 0; i < kOctet; ++i) sums[i] += __shfl_xor_sync(kAllLanes, sums[i], distance);
    }
    if (threadIdx.x % kWarp < abreast) {
#pragma unroll
        for (int i = 0; i < kOctet; ++i)
            of_warps[threadIdx.x / kWarp * width + own * kOctet + i] = sums[i];
    }
    __syncthreads();
    if (threadIdx.x >= width || first_channel + threadIdx.x >= maps.length) return;
    float total = 0.0F;
    for (int warp = 0; warp < blockDim.x / kWarp; ++warp)
        total += of_warps[warp * width + threadIdx.x];
    output[blockIdx.x * maps.length + first_channel + threadIdx.x] = total / maps.inner;
}

}  // namespace

KernelVariants octet_variants(const MaxPoolProblem& pool) {
    constexpr int kFewestChannels = 3 * kOctet;
    const int side = pool.x.kernel;
    if (pool.result != MaxPoolProblem::Result::Value || pool.planes_per_item < kFewestChannels ||
        pool.y.kernel != side || (side != 2 && side != 3) || !has_plain_windows(pool.y) ||
        !has_plain_windows(pool.x))
        return {};
    const auto run = [=](const Buffers& buffers) {
        const Source source = Source::input_of(buffers);
        const Finisher finisher(buffers, output_maps(pool));
        const OctetOrder order(finisher.maps(), source.nchw != nullptr || finisher.touches_nchw());
        launch(side == 2 ? pool_octets<2> : pool_octets<3>,
               divide_up(order.threads(), kPoolThreads), kPoolThreads, buffers.stream, pool,
               Divisor(pool.x.output), order, source, finisher);
    };
    return {{.name = "by octets",
             .summary = "Each thread pools eight channels, so that it can read and write NHWC.",
             .run = run,
             .reads = Reads::Either,
             .has_epilogue = true}};
}

Variant reading_either(const ReduceProblem& mean, Variant of_nchw) {
    const Rows maps = input_maps(mean);
    const int octets = divide_up(maps.length, kOctet);
    if (mean.reduction != Reduction::Mean || mean.rows.inner > 1 || maps.length < kOctet ||
        octets > kLargestGridSide)
        return of_nchw;
    // As many octets side by side as leave every multiprocessor two blocks.
    int abreast = 2;
    while (abreast < kWarp && maps.outer * (octets / (2 * abreast)) >= 2 * multiprocessor_count())
        abreast *= 2;
    const int threads = maps.inner * abreast >= 4096 ? 1024 : kBlock;
    of_nchw.reads = Reads::Either;
    of_nchw.run = [=, planar = of_nchw.run](const Buffers& buffers) {
        if (buffers.nhwc[0] == nullptr) return planar(buffers);
        launch(buffers.nhwc_precision == Precision::Half ? average_octets<__half>
                                                         : average_octets<float>,
               {dim3(maps.outer, divide_up(octets, abreast)), threads, threads * abreast},
               buffers.stream, maps, abreast, buffers.nhwc[0], buffers.output);
    };
    return of_nchw;
}

}  // namespace convscope::kernels::cuda
