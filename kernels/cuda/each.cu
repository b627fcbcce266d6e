#include "kernels/common/breeding.hpp"
#include "kernels/common/each.hpp"
#include "kernels/common/learning.hpp"
#include "kernels/common/overflow.hpp"
#include "kernels/common/picking.hpp"
#include "kernels/common/picture.hpp"
#include "kernels/common/sampled_gradients.hpp"
#include "kernels/common/synthesis.hpp"
#include "kernels/common/volume_conv.hpp"
#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {
namespace {

template <class Work>
__global__ void thread_for_each(const __grid_constant__ Work work) {
    await_inputs();
    const int index = thread_index();
    if (index >= work.count()) return;
    if constexpr (Grid<Work>) {
        work(index / work.columns(), index % work.columns());
    } else {
        work(index);
    }
}

}  // namespace

template <class Work>
void run_each(const Work& work, CUstream_st* stream) {
    // Small blocks spread a little work over more of the GPU; large ones start sooner.
    const int threads = fills_gpu(work.count()) ? kBlock : 64;
    launch(thread_for_each<Work>, divide_up(work.count(), threads), threads, stream, work);
}

template void run_each(const GatherBatch&, CUstream_st*);
template void run_each(const BatchLoss&, CUstream_st*);
template void run_each(const AddParts&, CUstream_st*);
template void run_each(const UpdateWeights&, CUstream_st*);
template void run_each(const Breed&, CUstream_st*);
template void run_each(const FeedPicture&, CUstream_st*);
template void run_each(const OverflowHalf&, CUstream_st*);
template void run_each(const GatherValues&, CUstream_st*);
template void run_each(const ScatterRows&, CUstream_st*);
template void run_each(const FillValues&, CUstream_st*);
template void run_each(const CopySlices&, CUstream_st*);
template void run_each(const SampleInputs&, CUstream_st*);
template void run_each(const SeedTarget&, CUstream_st*);
template void run_each(const AddGradients&, CUstream_st*);
template void run_each(const PaintCanvases&, CUstream_st*);
template void run_each(const ShowViews&, CUstream_st*);
template void run_each(const GatherViews&, CUstream_st*);
template void run_each(const SeedAscent&, CUstream_st*);
template void run_each(const AscendSpectrum&, CUstream_st*);

}  // namespace convscope::kernels::cuda
