// im2col and col2im, between an input and its patch matrix [depth x pixels], a row at a time.
#pragma once

#include <utility>

#include "kernels/common/problem.hpp"

namespace convscope::kernels::cpu {

/// A range of output rows.
struct Band {
    int first_row;
    int rows;
};

/// The range of outputs in a row whose tap misses the padding. `shift` is the first one's input.
std::pair<int, int> outputs_inside(const Axis& x, int shift);

/// Writes one row of the patch matrix: what one tap reads of one plane, for each pixel of the band.
void im2col_tap(const ConvProblem& conv, const float* plane, int tap, Band band, float* out);

/// The transpose of im2col_tap: adds the tap's row of the patch matrix to the plane.
void col2im_tap(const ConvProblem& conv, const float* in, int tap, Band band, float* plane);

/// The same for `count` outputs from `first` on, which need not be whole rows.
void im2col_stretch(const ConvProblem& conv, const float* plane, int tap, int first, int count,
                    float* out);

}  // namespace convscope::kernels::cpu
