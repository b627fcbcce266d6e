// The usual functions are spelled out, so that their loops vectorise.
#include "kernels/cpu/runs.hpp"

#include "kernels/common/elementwise.hpp"
#include "kernels/cpu/vector.hpp"
#include "kernels/cpu/vector_math.hpp"

namespace convscope::kernels::cpu {
namespace {

CONVSCOPE_SCALAR void map_values(UnaryOp unary_op, Function function, const float* in, int count,
                                 float* out) {
    unary_op.function = function;
    for (int i = 0; i < count; ++i) out[i] = evaluate(unary_op, in[i]);
}

CONVSCOPE_SCALAR void combine_values(Arithmetic arithmetic, Strip a, Strip b, int count,
                                     float* out) {
    if (a.step == 1 && b.step == 1) {
        for (int i = 0; i < count; ++i) out[i] = evaluate(arithmetic, a.values[i], b.values[i]);
    } else if (a.step == 1) {
        const float one = *b.values;
        for (int i = 0; i < count; ++i) out[i] = evaluate(arithmetic, a.values[i], one);
    } else {
        const float one = *a.values;
        for (int i = 0; i < count; ++i) out[i] = evaluate(arithmetic, one, b.values[i]);
    }
}

}  // namespace

CONVSCOPE_VECTORISED void rectify_run(const float* in, int count, float* out) {
#pragma omp simd
    for (int i = 0; i < count; ++i) out[i] = rectify(in[i]);
}

CONVSCOPE_VECTORISED void map_run(const UnaryOp& unary_op, const float* in, int count, float* out) {
    using enum Function;
    switch (unary_op.function) {
        case Clip: return map_values(unary_op, Clip, in, count, out);
        case Erf: return map_values(unary_op, Erf, in, count, out);
        case Gelu: return map_values(unary_op, Gelu, in, count, out);
        case GeluTanh: return map_values(unary_op, GeluTanh, in, count, out);
        case HardSigmoid: return map_values(unary_op, HardSigmoid, in, count, out);
        case HardSwish: return map_values(unary_op, HardSwish, in, count, out);
        case IsNan: return map_values(unary_op, IsNan, in, count, out);
        case LeakyRelu: return map_values(unary_op, LeakyRelu, in, count, out);
        case Linear: return map_values(unary_op, Linear, in, count, out);
        case Quantise: return map_values(unary_op, Quantise, in, count, out);
        case Sigmoid: return map_values(unary_op, Sigmoid, in, count, out);
        case Swish: return map_values(unary_op, Swish, in, count, out);
        case Tanh: return map_values(unary_op, Tanh, in, count, out);
        default: return map_values(unary_op, unary_op.function, in, count, out);
    }
}

CONVSCOPE_VECTORISED void combine_run(Arithmetic arithmetic, Strip a, Strip b, int count,
                                      float* out) {
    using enum Arithmetic;
    switch (arithmetic) {
        case Add: return combine_values(Add, a, b, count, out);
        case Sub: return combine_values(Sub, a, b, count, out);
        case Mul: return combine_values(Mul, a, b, count, out);
        case Div: return combine_values(Div, a, b, count, out);
        case PRelu: return combine_values(PRelu, a, b, count, out);
        case KeepIf: return combine_values(KeepIf, a, b, count, out);
        case KeepUnless: return combine_values(KeepUnless, a, b, count, out);
        default: return combine_values(arithmetic, a, b, count, out);
    }
}

CONVSCOPE_VECTORISED float dot(const float* a, const float* b, int count) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; ++i) sum += a[i] * b[i];
    return sum;
}

CONVSCOPE_VECTORISED void scale_run(const float* in, int count, float gain, float shift,
                                    float* out) {
#pragma omp simd
    for (int i = 0; i < count; ++i) out[i] = in[i] * gain + shift;
}

}  // namespace convscope::kernels::cpu
