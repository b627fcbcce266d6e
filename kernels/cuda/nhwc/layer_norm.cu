// Layer norm. The threads of a row hold it in registers, one or two octets each, so it is read
// once.
#include "kernels/cuda/nhwc/variants.hpp"
#include "kernels/cuda/runtime/epilogue.cuh"

namespace convscope::kernels::cuda {
namespace {

constexpr int kMostThreads = 512;

/// A block has 2^row_shift rows of 2^shift threads. If the rows interleave, as in NCHW, so do their
/// threads: eight pixels fill a 32-byte sector.
struct HeldRows {
    float epsilon;
    float share;  ///< Of one value in its row.
    int shift;
    int row_shift;
    bool is_abreast;
    Divisor by_plane;
};

template <int kHeld>
__global__ void __launch_bounds__(kMostThreads)
    normalise_held(HeldRows held, Source source, const float* gains, const float* shifts,
                   const __grid_constant__ Finisher finish) {
    __shared__ float of_warp[2][kMostThreads / kWarp][kOctet];
    const Rows& maps = finish.maps();
    const int threads = 1 << held.shift;
    const int rows = 1 << held.row_shift;
    const int own = held.is_abreast ? threadIdx.x >> held.row_shift : threadIdx.x & (threads - 1);
    const int own_row = held.is_abreast ? threadIdx.x & (rows - 1) : threadIdx.x >> held.shift;
    const int row = blockIdx.x * rows + own_row;
    const int item = held.by_plane.divide(row);
    Places<kHeld, kOctet> places;
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
        const int channel = (own + i * threads) * kOctet;
        places.set(i, maps, {item, channel, row - item * maps.inner},
                   row < maps.rows() && channel < maps.length);
        if (row == 0 && channel < maps.length) finish.prefetch_constants(channel);
    }
    const auto row_mean = [&](float value, int turn) {
        const int end = held.is_abreast ? kWarp : min(threads, kWarp);
        for (int distance = held.is_abreast ? rows : 1; distance < end; distance *= 2)
            value += __shfl_xor_sync(kAllLanes, value, distance);
        if (held.is_abreast || threads > kWarp) {  // All the block's warps share each row.
            if (threadIdx.x % kWarp < rows) of_warp[turn][threadIdx.x / kWarp][own_row] = value;
            __syncthreads();
            value = 0.0F;
#pragma unroll 4
            for (int warp = 0; warp < blockDim.x / kWarp; ++warp)
                value += of_warp[turn][warp][own_row];
        }
        return value * held.share;
    };
    Octet gain[kHeld];
    Octet shift[kHeld];
    places.load_by_channel(gains, maps, 0, gain);
    places.load_by_channel(shifts, maps, 0, shift);
    await_inputs();

    Octet values[kHeld];
    source.load(maps, places, values);
    const auto for_each = [&](auto visit) {
#pragma unroll
        for (int n = 0; n < kHeld * kOctet; ++n)
            visit(values[n / kOctet][n % kOctet], n / kOctet, n % kOctet);
    };
    float sum = 0.0F;
    for_each([&](float x, int i, int k) { sum += places.has(i, k) ? x : 0.0F; });
    const float mean = row_mean(sum, 0);
    float squares = 0.0F;
    for_each([&](float& x, int i, int k) {
        x = places.has(i, k) ? x - mean : 0.0F;
        squares += x * x;
    });
    const float scale = rsqrtf(row_mean(squares, 1) + held.epsilon);
    for_each([&](float& x, int i, int k) { x = x * scale * gain[i][k] + shift[i][k]; });
    finish(places, values);
}

}  // namespace

KernelVariants octet_variants(const NormaliseProblem& norm) {
    const Rows maps = norm.rows;
    const int octets = divide_up(maps.length, kOctet);
    if (norm.values_per_gain != 1 || norm.groups != 1 || maps.length < kWarp ||
        octets > kMostThreads)
        return {};
    // With many rows, fewer threads each have more loads in flight.
    const int each =
        fills_gpu(maps.count() / (2 * kOctet)) || (maps.inner > 1 && octets > kMostThreads / kOctet)
            ? 2
            : 1;
    int shift = 2;
    while (each << shift < octets) ++shift;
    const auto run = [=](const Buffers& buffers) {
        const Source source = Source::input_of(buffers);
        const Finisher finisher(buffers, maps);
        const bool is_abreast =
            maps.inner > 1 && (source.nchw != nullptr || finisher.touches_nchw());
        const int row_shift = is_abreast ? std::min(3, 9 - shift) : shift > 5 ? 0 : 7 - shift;
        const HeldRows held{norm.epsilon, 1.0F / maps.length, shift,
                            row_shift,    is_abreast,         Divisor(maps.inner)};
        launch(each == 2 ? normalise_held<2> : normalise_held<1>,
               divide_up(maps.rows(), 1 << row_shift), 1 << (shift + row_shift), buffers.stream,
               held, source, buffers.weights, buffers.bias, finisher);
    };
    return {{.name = "in registers",
             .summary = "Reads each row once, and keeps it in registers.",
             .run = run,
             .reads = Reads::Either,
             .has_epilogue = true}};
}

}  // namespace convscope::kernels::cuda
