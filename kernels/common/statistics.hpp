// A summary of each channel, computed where the tensor lives so that the maps need not move.
#pragma once

struct CUstream_st;

namespace convscope::kernels {

/// The first four fields cover the finite values, and are zero if there are none.
struct ChannelStatistics {
    float min;
    float max;
    float mean;
    float deviation;
    int zeros;
    int non_finite;
    int peak;  ///< Where in the channel `max` first occurs.
};

// The values lie as [channel][plane], or with `is_interleaved` as [plane][channel].

namespace cpu {
void channel_statistics(const float* values, int channels, int plane, ChannelStatistics* out,
                        bool is_interleaved = false);
}  // namespace cpu

namespace cuda {
/// `values` must be complete already: the kernel may start before an earlier one has ended.
void channel_statistics(const float* values, int channels, int plane, ChannelStatistics* out,
                        CUstream_st* stream, bool is_interleaved = false);
}  // namespace cuda

}  // namespace convscope::kernels
