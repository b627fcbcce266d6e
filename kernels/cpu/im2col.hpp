// Between a convolution's input and its matrix of patches, [depth x pixels], a row at a time.
#pragma once

#include <utility>

#include "kernels/common/problem.hpp"

namespace convscope::kernels::cpu {

/// Of the output.
struct Band {
    int first_row;
    int rows;
};

/// The outputs of a row for which a tap, at `shift` for the first output, lies inside the input.
std::pair<int, int> outputs_inside(const Axis& x, int shift);

/// Writes what one filter tap sees of one input plane, for each output pixel of the band.
void im2col_tap(const ConvProblem& conv, const float* plane, int tap, Band band, float* out);

/// The reverse: adds the tap's row of the matrix to the plane.
void col2im_tap(const ConvProblem& conv, const float* in, int tap, Band band, float* plane);

}  // namespace convscope::kernels::cpu
