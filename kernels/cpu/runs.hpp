// Arithmetic on one run of values, with vector instructions. `out` may be an input.
#pragma once

#include "kernels/common/problem.hpp"

namespace convscope::kernels::cpu {

/// Part of an operand: a step of 1 runs along it, and a step of 0 repeats one value.
struct Strip {
    const float* values;
    int step;
};

void rectify_run(const float* in, int count, float* out);
void map_run(const UnaryOp& unary_op, const float* in, int count, float* out);
void combine_run(Arithmetic arithmetic, Strip a, Strip b, int count, float* out);
float dot(const float* a, const float* b, int count);
void scale_run(const float* in, int count, float gain, float shift, float* out);

}  // namespace convscope::kernels::cpu
