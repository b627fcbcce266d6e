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
__global__ void thread_for_each(Work work) {
    await_inputs();
    if (thread_index() < work.count()) work(thread_index());
}

}  // namespace

template <class Work>
void run_each(const Work& work, CUstream_st* stream) {
    constexpr int kThreads = 64;  // There is little work, so small blocks fill more of the GPU.
    launch(thread_for_each<Work>, divide_up(work.count(), kThreads), kThreads, stream, work);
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
template void run_each(const AddGradients&, CUstream_st*);
template void run_each(const WeighSpectrum&, CUstream_st*);
template void run_each(const PaintCanvases&, CUstream_st*);
template void run_each(const ShowViews&, CUstream_st*);
template void run_each(const GatherViews&, CUstream_st*);
template void run_each(const SeedAscent&, CUstream_st*);
template void run_each(const AscendSpectrum&, CUstream_st*);

}  // namespace convscope::kernels::cuda
