// An epilogue as a kernel of its own: a run of elementwise layers, a change of form, or the end of
// a sum that several blocks shared.
#include "kernels/cuda/nhwc/chain.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kChainThreads = 128;

template <int kSpots>
__global__ void __launch_bounds__(kChainThreads)
    run_chain(OctetOrder order, Source source, int parts, const __grid_constant__ Finisher finish) {
    const Rows& maps = finish.maps();
    Places<kSpots, kOctet> places;
#pragma unroll
    for (int i = 0; i < kSpots; ++i) {
        Spot at;
        const bool exists = order.find((blockIdx.x * kSpots + i) * kChainThreads + threadIdx.x, at);
        places.set(i, maps, at, exists);
        if (kSpots == 1 && exists && at.place == 0) finish.prefetch_constants(at.channel);
    }
    await_inputs();
    Octet values[kSpots];
    source.load(maps, places, values);
#pragma unroll(kSpots == 1 ? 8 : 1)
    for (int part = 1; part < parts; ++part) {
        Octet terms[kSpots];
        places.template load_nhwc<float>(
            static_cast<const float*>(source.nhwc) + part * nhwc_count(maps), terms);
#pragma unroll
        for (int n = 0; n < kSpots * kOctet; ++n)
            values[n / kOctet][n % kOctet] += terms[n / kOctet][n % kOctet];
    }
    finish(places, values);
}

void launch_chain(const Rows& maps, Source source, int parts, const Buffers& buffers) {
    const Finisher finisher(buffers, maps);
    const OctetOrder order(maps, source.nchw != nullptr || finisher.touches_nchw());
    const int spots = fills_gpu(order.threads() / 4) ? 2 : 1;
    launch(spots == 2 ? run_chain<2> : run_chain<1>,
           divide_up(order.threads(), spots * kChainThreads), kChainThreads, buffers.stream, order,
           source, parts, finisher);
}

bool is_nhwc_already(const Rows& maps, Precision precision) {
    return is_flat(maps) && precision == Precision::Full;
}

}  // namespace

std::int64_t conversion_floats(const Rows& maps, Precision precision) {
    return is_nhwc_already(maps, precision) ? 0 : nhwc_floats(maps, precision);
}

const void* as_nhwc(const Rows& maps, Precision precision, const float* nchw, const void* nhwc,
                    float* room, CUstream_st* stream) {
    if (nhwc) return nhwc;
    if (is_nhwc_already(maps, precision)) return nchw;
    Epilogue copy{maps, 1};
    copy.steps[0].result.nhwc = room;
    launch_chain(maps, {nchw}, 1,
                 {.stream = stream, .epilogue = &copy, .nhwc_precision = precision});
    return room;
}

void finish_parts(const Rows& maps, int parts, const float* partials, const Buffers& buffers) {
    launch_chain(maps, {nullptr, partials, false}, parts, buffers);
}

KernelVariants variants_for(const ChainProblem& chain) {
    return {{.name = "by octets",
             .summary = "Each thread takes eight channels of a pixel through all the layers, in "
                        "registers.",
             .run =
                 [chain](const Buffers& buffers) {
                     launch_chain(chain.maps, Source::input_of(buffers), 1, buffers);
                 },
             .reads = Reads::Either,
             .has_epilogue = true}};
}

}  // namespace convscope::kernels::cuda
