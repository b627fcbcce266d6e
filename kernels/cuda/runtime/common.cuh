// Launching, loading and reducing, for all CUDA kernels.
#pragma once

#include <cstdint>

#include "kernels/common/scalar.hpp"
#include "kernels/common/variant.hpp"
#include "kernels/cuda/runtime/runtime.hpp"

namespace convscope::kernels::cuda {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFFU;
constexpr int kBlock = 256;
constexpr int kLargestGridSide = 65535;

struct LaunchShape {
    dim3 grid;
    int threads;
    int shared_bytes = 0;
    bool is_clustered = false;  ///< The blocks of one x form a cluster.
};

/// From Hopper on, programmatic dependent launch lets the kernel start early; see await_inputs.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), LaunchShape shape, cudaStream_t stream,
            Arguments... arguments) {
    // An empty tensor is no fault, but CUDA refuses an empty grid.
    if (shape.grid.x == 0 || shape.grid.y == 0 || shape.grid.z == 0) return;
    cudaLaunchAttribute attributes[2]{};
    unsigned count = 0;
    if (overlaps_launches()) {
        // A multiprocessor must be idle to split its cache anew, so the first few that are would
        // get all the next kernel's blocks.
        check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                   cudaSharedmemCarveoutMaxShared),
              "launching a kernel");
        attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
    if (shape.is_clustered) {
        attributes[count].id = cudaLaunchAttributeClusterDimension;
        attributes[count++].val.clusterDim = {1, shape.grid.y, 1};
    }
    const cudaLaunchConfig_t config{
        shape.grid, dim3(shape.threads), static_cast<std::size_t>(shape.shared_bytes),
        stream,     attributes,          count};
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
    LaunchLog::note(shape.grid, shape.threads);
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, int threads, cudaStream_t stream,
            Arguments... arguments) {
    launch(kernel, LaunchShape{grid, threads}, stream, arguments...);
}

__device__ inline void await_kernel_before() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// Waits for the previous kernel. Every thread of a layer's kernel must call this before it touches
/// a tensor or the workspace, or returns.
__device__ inline void await_inputs() {
    await_kernel_before();
    let_next_kernel_start();
}

template <class... Parameters>
void reserve_shared_memory(void (*kernel)(Parameters...), int bytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
          "reserving shared memory");
}

/// Whether this many threads keep every multiprocessor busy, so that each may take more work.
inline bool fills_gpu(std::int64_t threads) {
    return threads >= std::int64_t{512} * multiprocessor_count();
}

/// A variant's `run` for a kernel that takes (problem, buffers) and wants `threads` threads.
template <class TypedProblem>
auto with_threads(int threads, void (*kernel)(TypedProblem, Buffers), const TypedProblem& problem) {
    return [=](const Buffers& buffers) {
        launch(kernel, divide_up(threads, kBlock), kBlock, buffers.stream, problem, buffers);
    };
}

__device__ inline int thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

/// Hides where a value came from, so that the compiler neither works it out again in a loop, nor
/// works out all that follows from it before one, which would spill registers.
__device__ inline int opaque(int value) {
    asm volatile("" : "+r"(value));
    return value;
}

/// Division by a number known at launch, as a multiplication and a shift. For 0 <= n < 2^31.
class Divisor {
public:
    Divisor() = default;
    /// Zero is taken for one, since an empty tensor launches no thread.
    explicit Divisor(int value) {
        if (value == 0) return;
        while ((std::int64_t{1} << shift_) < value) ++shift_;
        const std::uint64_t excess = (std::uint64_t{1} << shift_) - value;
        multiplier_ = static_cast<unsigned>((excess << 32) / value + 1);
    }
    __device__ int divide(int n) const { return (__umulhi(n, multiplier_) + n) >> shift_; }

private:
    unsigned multiplier_ = 1;
    unsigned shift_ = 0;
};

/// A StridedIndex that does without the GPU's slow integer division.
class FastIndex {
public:
    explicit FastIndex(const StridedIndex& strided) : strided_(strided) {
        for (int axis = 0; axis < strided.rank; ++axis)
            by_size_[axis] = Divisor(strided.sizes[axis]);
    }
    __device__ int offset(int index) const {
        int sum = 0;
        for (int axis = strided_.rank - 1; axis > 0; --axis) {
            const int rest = by_size_[axis].divide(index);
            sum += (index - rest * strided_.sizes[axis]) * strided_.strides[axis];
            index = rest;
        }
        return sum + index * strided_.strides[0];
    }

private:
    StridedIndex strided_;
    Divisor by_size_[StridedIndex::kMostAxes];
};

/// Calls `visit(tap, output)` for each window that reads `position`. Without dilation those taps
/// are a stride apart, which saves a division for each.
template <class Visit>
__device__ void for_each_reader(const Axis& axis, int position, Visit visit) {
    if (axis.dilation != 1) {
        for (int tap = 0; tap < axis.kernel; ++tap) {
            if (const int output = axis.reader(position, tap); output >= 0) visit(tap, output);
        }
        return;
    }
    int output = min((position + axis.pad) / axis.stride, axis.output - 1);
    for (int tap = position + axis.pad - output * axis.stride; tap < axis.kernel && output >= 0;
         tap += axis.stride, --output) {
        visit(tap, output);
    }
}

/// Loads row[column..column+3], with zeros past `width`. `column` is a multiple of four, so this is
/// one instruction if `width` is too. kOnce keeps data that is read once from filling the cache.
template <bool kOnce = false>
__device__ inline float4 load_four(const float* row, int column, int width) {
    if (width % 4 == 0) {
        if (column >= width) return {};
        const auto* address = reinterpret_cast<const float4*>(row + column);
        return kOnce ? __ldcs(address) : *address;
    }
    const auto at = [=](int i) { return column + i < width ? row[column + i] : 0.0F; };
    return {at(0), at(1), at(2), at(3)};
}

/// Loads values[first..first+3], with zeros from `count` on. `first` is a multiple of four.
__device__ inline float4 load_run(const float* values, int first, int count) {
    if (first + 4 <= count) return *reinterpret_cast<const float4*>(values + first);
    const auto at = [=](int i) { return first + i < count ? values[first + i] : 0.0F; };
    return {at(0), at(1), at(2), at(3)};
}

/// Stores such a run.
__device__ inline void store_run(float* values, int first, int count, float4 four) {
    if (first + 4 <= count) {
        *reinterpret_cast<float4*>(values + first) = four;
        return;
    }
    if (first < count) values[first] = four.x;
    if (first + 1 < count) values[first + 1] = four.y;
    if (first + 2 < count) values[first + 2] = four.z;
}

/// Asks for a line that will soon be read. It is no read, so it may come before await_inputs.
__device__ inline void prefetch(const void* address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <class Value, class Combine>
__device__ Value reduce_warp(Value value, Combine combine) {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
        value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
    }
    return value;
}

/// Combines one value from each thread of the block; every thread gets the result.
template <class Value, class Combine>
__device__ Value reduce_block(Value value, Combine combine) {
    __shared__ Value of_warp[kWarp];
    value = reduce_warp(value, combine);
    __syncthreads();  // An earlier reduction may still be reading.
    if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < blockDim.x / kWarp; ++warp) value = combine(value, of_warp[warp]);
    return value;
}

/// A maximum that propagates NaN, like `larger`, in one instruction where the GPU has it.
__device__ inline float larger_at_once(float a, float b) {
#if __CUDA_ARCH__ >= 800
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
#else
    return larger(a, b);
#endif
}

struct Sum {
    template <class Value>
    __device__ Value operator()(Value a, Value b) const {
        return a + b;
    }
};

struct Max {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

}  // namespace convscope::kernels::cuda
