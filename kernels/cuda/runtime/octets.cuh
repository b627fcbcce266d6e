// Loading and storing a pixel's neighbouring channels, in either form of a tensor.
#pragma once

#include <algorithm>

#include <cuda_fp16.h>

#include "kernels/cuda/runtime/common.cuh"

namespace convscope::kernels::cuda {

using Octet = float[kOctet];

/// Where a thread's values start, in [items][channels][plane].
struct Spot {
    int item;
    int channel;
    int place;
};

__device__ inline int nchw_index(const Rows& maps, Spot at) {
    return (at.item * maps.length + at.channel) * maps.inner + at.place;
}

__device__ inline int nhwc_index(const Rows& maps, Spot at) {
    return (at.item * maps.inner + at.place) * ((maps.length + kOctet - 1) & -kOctet) + at.channel;
}

__device__ inline unsigned pack_halves(float low, float high) {
    const __half2 two = __floats2half2_rn(low, high);
    return *reinterpret_cast<const unsigned*>(&two);
}

__device__ inline void unpack_halves(uint4 chunk, Octet& values) {
    const unsigned words[] = {chunk.x, chunk.y, chunk.z, chunk.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const float2 two = __half22float2(*reinterpret_cast<const __half2*>(&words[i]));
        values[2 * i] = two.x;
        values[2 * i + 1] = two.y;
    }
}

/// These take an address that is aligned to 16 bytes.
__device__ inline void load_octet(const float* from, Octet& values) {
    const float4 low = reinterpret_cast<const float4*>(from)[0];
    const float4 high = reinterpret_cast<const float4*>(from)[1];
    values[0] = low.x, values[1] = low.y, values[2] = low.z, values[3] = low.w;
    values[4] = high.x, values[5] = high.y, values[6] = high.z, values[7] = high.w;
}

__device__ inline void load_octet(const __half* from, Octet& values) {
    unpack_halves(*reinterpret_cast<const uint4*>(from), values);
}

__device__ inline void store_octet(float* to, const Octet& v) {
    reinterpret_cast<float4*>(to)[0] = {v[0], v[1], v[2], v[3]};
    reinterpret_cast<float4*>(to)[1] = {v[4], v[5], v[6], v[7]};
}

__device__ inline void store_octet(__half* to, const Octet& v) {
    *reinterpret_cast<uint4*>(to) = {pack_halves(v[0], v[1]), pack_halves(v[2], v[3]),
                                     pack_halves(v[4], v[5]), pack_halves(v[6], v[7])};
}

/// to[k * step] = value, in two instructions.
__device__ inline void store_at(float* to, int step, int k, float value) {
    asm volatile("{.reg .b64 at; mad.wide.s32 at, %1, %2, %0; st.global.f32 [at], %3;}" ::"l"(to),
                 "r"(step), "r"(4 * k), "f"(value)
                 : "memory");
}

/// The places of a thread's values: kSpots runs of one channel, or of an octet. All loads of a
/// tensor are issued together, with no branch between them.
template <int kSpots, int kCount>
class Places {
public:
    using Values = float[kSpots][kCount];

    /// One that does not exist is read as the tensor's start, and is not stored.
    __device__ void set(int i, const Rows& maps, Spot at, bool exists = true) {
        if (!exists) at = {};
        nchw_[i] = nchw_index(maps, at);
        nhwc_[i] = nhwc_index(maps, at);
        channel_[i] = at.channel;
        item_[i] = at.item;
        left_[i] = exists ? maps.length - at.channel : 0;
    }

    __device__ bool has(int i, int k) const { return k < left_[i]; }

    /// Channels past the last are read as zeros.
    __device__ void load_nchw(const float* tensor, const Rows& maps, Values& values) const {
        load_runs(tensor, is_flat(maps), opaque(maps.inner), values,
                  [&](int i) { return nchw_[i]; });
    }

    /// From a vector for each item; they lie `item_step` apart.
    __device__ void load_by_channel(const float* vectors, const Rows& maps, int item_step,
                                    Values& values) const {
        load_runs(vectors, maps.length % kOctet == 0, 1, values,
                  [&](int i) { return item_[i] * item_step + channel_[i]; });
    }

    template <class Stored>
    __device__ void load_nhwc(const void* tensor, Values& values) const {
#pragma unroll
        for (int i = 0; i < kSpots; ++i) {
            const Stored* from = static_cast<const Stored*>(tensor) + opaque(nhwc_[i]);
            if constexpr (kCount == kOctet) {
                load_octet(from, values[i]);
            } else {
                values[i][0] = *from;
            }
        }
    }

    __device__ void store_nchw(float* tensor, const Rows& maps, const Values& values) const {
        if constexpr (kCount == kOctet) {
            if (is_flat(maps)) {
#pragma unroll
                for (int i = 0; i < kSpots; ++i) {
                    if (has(i, 0)) store_octet(tensor + opaque(nchw_[i]), values[i]);
                }
                return;
            }
        }
#pragma unroll
        for (int i = 0; i < kSpots; ++i) {
            float* to = tensor + opaque(nchw_[i]);
            const int left = opaque(left_[i]);
            if (left >= kCount) {
#pragma unroll
                for (int k = 0; k < kCount; ++k) store_at(to, maps.inner, k, values[i][k]);
            } else if (left > 0) {
#pragma unroll
                for (int k = 0; k + 1 < kCount; ++k) {
                    if (k < left) store_at(to, maps.inner, k, values[i][k]);
                }
            }
        }
    }

    /// The padding after the last channel becomes zero.
    template <class Stored>
    __device__ void store_nhwc(void* tensor, const Rows& maps, Values& values) const {
        if (kCount == kOctet && maps.length % kOctet != 0) {
#pragma unroll
            for (int n = 0; n < kSpots * kCount; ++n) {
                if (n % kCount >= opaque(left_[n / kCount])) values[n / kCount][n % kCount] = 0.0F;
            }
        }
#pragma unroll
        for (int i = 0; i < kSpots; ++i) {
            Stored* to = static_cast<Stored*>(tensor) + opaque(nhwc_[i]);
            if constexpr (kCount == kOctet) {
                if (has(i, 0)) store_octet(to, values[i]);
            } else {
                if (has(i, 0)) *to = values[i][0];
#pragma unroll 1
                for (int k = 1; left_[i] == 1 && (maps.length + k - 1) % kOctet != 0; ++k)
                    to[k] = 0.0F;
            }
        }
    }

private:
    template <class Start>
    __device__ void load_runs(const float* tensor, bool are_whole, int step, Values& values,
                              Start start) const {
        if constexpr (kCount == kOctet) {
            if (are_whole) {
#pragma unroll
                for (int i = 0; i < kSpots; ++i) load_octet(tensor + opaque(start(i)), values[i]);
                return;
            }
        }
#pragma unroll
        for (int i = 0; i < kSpots; ++i) {
            const float* from = tensor + opaque(start(i));
            const int left = opaque(left_[i]);
#pragma unroll
            for (int k = 0; k < kCount; ++k, from += step) values[i][k] = k < left ? *from : 0.0F;
        }
    }

    int nchw_[kSpots];
    int nhwc_[kSpots];
    int channel_[kSpots];
    int item_[kSpots];
    int left_[kSpots];  ///< The channels from here on.
};

/// A tensor to read, in NCHW if it has that form.
struct Source {
    const float* nchw;
    const void* nhwc;
    bool is_half;

    static Source input_of(const Buffers& buffers) {
        return {buffers.nhwc[0] ? nullptr : buffers.input, buffers.nhwc[0],
                buffers.nhwc_precision == Precision::Half};
    }

    template <int kSpots, int kCount>
    __device__ void load(const Rows& maps, const Places<kSpots, kCount>& at,
                         float (&values)[kSpots][kCount]) const {
        if (nchw) return at.load_nchw(nchw, maps, values);
        if (is_half) return at.template load_nhwc<__half>(nhwc, values);
        at.template load_nhwc<float>(nhwc, values);
    }
};

/// Gives each thread an octet. Neighbouring threads go along a pixel's channels, as NHWC lies; or,
/// `for_nchw`, they take two octets, which fill a 32-byte sector, and then go along the plane.
class OctetOrder {
public:
    OctetOrder(const Rows& maps, bool for_nchw)
        : pixels_(maps.rows()), plane_(maps.inner), octets_(divide_up(maps.length, kOctet)) {
        abreast_ = std::max(for_nchw && plane_ > 1 ? std::min(octets_, 2) : octets_, 1);
        by_abreast_ = Divisor(abreast_);
        by_pixels_ = Divisor(pixels_);
        by_plane_ = Divisor(plane_);
    }

    int threads() const { return divide_up(octets_, abreast_) * abreast_ * pixels_; }

    /// False for a thread that has none.
    __device__ bool find(int thread, Spot& at) const {
        const int line = by_abreast_.divide(thread);
        const int layer = by_pixels_.divide(line);
        const int pixel = line - layer * pixels_;
        const int octet = thread + (layer - line) * abreast_;
        at.item = by_plane_.divide(pixel);
        at.channel = octet * kOctet;
        at.place = pixel - at.item * plane_;
        return octet < octets_;
    }

private:
    int pixels_;
    int plane_;
    int octets_;
    int abreast_;
    Divisor by_abreast_;
    Divisor by_pixels_;
    Divisor by_plane_;
};

}  // namespace convscope::kernels::cuda
