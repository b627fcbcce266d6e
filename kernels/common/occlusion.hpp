// Makes a batch of copies of one image on the device, each occluded by a square of zeros.
#pragma once

struct CUstream_st;

namespace convscope::kernels {

/// The occluded square, which may reach outside the image.
struct Square {
    int top;
    int left;
    int side;

    constexpr bool covers(int y, int x) const {
        return y >= top && y < top + side && x >= left && x < left + side;
    }
    bool operator==(const Square&) const = default;
};

struct OcclusionProblem {
    int copies;
    int channels;
    int height;
    int width;

    constexpr int image_count() const { return channels * height * width; }
};

namespace cpu {
void occlude(const OcclusionProblem& problem, const float* image, const Square* squares,
             float* output);
}  // namespace cpu

namespace cuda {
void occlude(const OcclusionProblem& problem, const float* image, const Square* squares,
             float* output, CUstream_st* stream);
}  // namespace cuda

}  // namespace convscope::kernels
