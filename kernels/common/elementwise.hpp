// Unary and binary elementwise functions and their derivatives, for the CPU and CUDA kernels.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

#include "kernels/common/scalar.hpp"

namespace convscope::kernels {

CONVSCOPE_SCALAR float clip(float x, float low, float high) {
    const float raised = x < low ? low : x;
    return raised > high ? high : raised;
}

/// exp(x) for activations, in a few instructions and with no call. Its relative error is about
/// 2e-7 + 6e-8 |x|.
CONVSCOPE_SCALAR float quick_exp(float x) {
#ifdef __CUDA_ARCH__
    return __expf(x);
#else
    // x = n ln 2 + r. Adding 1.5 * 2^23 + 127 rounds n to an exponent, in the lowest bits; at the
    // two limits that is the exponent of zero and of infinity. e^r is a minimax polynomial.
    constexpr float kRounder = 12583039.0F;
    const float bounded = clip(x, -88.0F, 88.8F);
    const float shifted = bounded * std::numbers::log2e_v<float> + kRounder;
    const float r = bounded - (shifted - kRounder) * std::numbers::ln2_v<float>;
    const float series =
        1.0F + r * (0.99999971F +
                    r * (0.49999150F + r * (0.16667636F + r * (0.041897929F + r * 0.008290315F))));
    return series * std::bit_cast<float>(std::bit_cast<std::uint32_t>(shifted) << 23);
#endif
}

CONVSCOPE_SCALAR float quick_reciprocal(float x) {
#ifdef __CUDA_ARCH__
    return __fdividef(1.0F, x);
#else
    return 1.0F / x;
#endif
}

CONVSCOPE_SCALAR float logistic(float x) {
    return quick_reciprocal(1.0F + quick_exp(-x));
}

CONVSCOPE_SCALAR float softplus(float x) {
    return rectify(x) + std::log1p(std::exp(-std::abs(x)));
}

CONVSCOPE_SCALAR float sign_of(float x) {
    return x == 0.0F || std::isnan(x) ? x : std::copysign(1.0F, x);
}

CONVSCOPE_SCALAR float one_if(bool condition) {
    return condition ? 1.0F : 0.0F;
}

/// Abramowitz and Stegun's formula 26.2.17, whose error is under 7.5e-8.
CONVSCOPE_SCALAR float normal_cdf(float x) {
    const float t = quick_reciprocal(1.0F + 0.2316419F * std::abs(x));
    const float series =
        0.31938153F +
        t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F)));
    const float tail = 0.39894228F * t * series * quick_exp(-0.5F * x * x);
    return x < 0 ? tail : 1.0F - tail;
}

/// GELU's tanh approximation of the normal CDF, using 0.5 * (1 + tanh(z)) = logistic(2z).
CONVSCOPE_SCALAR float tanh_normal_cdf(float x) {
    return logistic(1.5957691F * (x + 0.044715F * x * x * x));
}

/// A float16 has 11 significant bits, steps of 2^-24 at the least, and ends at 65504.
CONVSCOPE_SCALAR float round_to_half(float x) {
    if (std::abs(x) >= 65520.0F) return x * INFINITY;
    int exponent = 0;
    std::frexp(x, &exponent);
    const float step = std::ldexp(1.0F, exponent < -13 ? -24 : exponent - 11);
    return std::nearbyint(x / step) * step;
}

CONVSCOPE_SCALAR float wrap(float x, float low, float high) {
    const float rest = std::fmod(std::trunc(x), high - low);
    if (rest < low) return rest + (high - low);
    return rest >= high ? rest - (high - low) : rest;
}

CONVSCOPE_SCALAR float evaluate(const UnaryOp& f, float x) {
    using enum Function;
    switch (f.function) {
        case Abs: return std::abs(x);
        case Acos: return std::acos(x);
        case Asin: return std::asin(x);
        case Atan: return std::atan(x);
        case Ceil: return std::ceil(x);
        case Celu: return x > 0 ? x : f.alpha * std::expm1(x / f.alpha);
        case Clip: return clip(x, f.low, f.high);
        case Cos: return std::cos(x);
        case Elu: return f.beta * (x > 0 ? x : f.alpha * std::expm1(x));
        case Erf: return std::erf(x);
        case Exp: return std::exp(x);
        case Floor: return std::floor(x);
        case Gelu: return x * normal_cdf(x);
        case GeluTanh: return x * tanh_normal_cdf(x);
        case HardSigmoid: return clip(f.alpha * x + f.beta, 0, 1);
        case HardSwish: return x * clip(x * (1.0F / 6) + 0.5F, 0, 1);
        case IsNan: return one_if(std::isnan(x));
        case LeakyRelu: return x < 0 ? f.alpha * x : x;
        case Linear: return f.alpha * (x - f.beta);
        case Log: return std::log(x);
        case Mish: return x * std::tanh(softplus(x));
        case Quantise: return clip(std::nearbyint(x / f.alpha) + f.beta, f.low, f.high);
        case Reciprocal: return 1.0F / x;
        case Round: return std::nearbyint(x);
        case RoundToHalf: return round_to_half(x);
        case ScaledTanh: return f.alpha * std::tanh(f.beta * x);
        case Sigmoid: return logistic(x);
        case Sign: return sign_of(x);
        case Sin: return std::sin(x);
        case Softplus: return softplus(x);
        case Softsign: return x / (1.0F + std::abs(x));
        case Sqrt: return std::sqrt(x);
        case Swish: return x * logistic(f.alpha * x);
        case Tan: return std::tan(x);
        case Tanh: return std::tanh(x);
        case ThresholdedRelu: return x <= f.alpha ? 0.0F : x;
        case Truncate: return std::trunc(x);
        case Whole: return std::abs(x) < 0x1p24F ? std::trunc(x) : NAN;
        case Wrap: return wrap(x, f.low, f.high);
    }
    return x;
}

/// The derivative at `x`, given y = f(x). At a kink it is that of the flatter side.
CONVSCOPE_SCALAR float slope(const UnaryOp& f, float x, float y) {
    using enum Function;
    switch (f.function) {
        case Abs: return sign_of(x);
        case Acos: return -1.0F / std::sqrt(1.0F - x * x);
        case Asin: return 1.0F / std::sqrt(1.0F - x * x);
        case Atan: return 1.0F / (1.0F + x * x);
        case Celu: return x > 0 ? 1.0F : y / f.alpha + 1.0F;
        case Clip: return one_if(x > f.low && x < f.high);
        case Cos: return -std::sin(x);
        case Elu: return x > 0 ? f.beta : y + f.alpha * f.beta;
        case Erf: return 1.1283792F * std::exp(-x * x);
        case Exp: return y;
        case Gelu: return normal_cdf(x) + x * 0.39894228F * std::exp(-0.5F * x * x);
        case GeluTanh: {
            const float share = tanh_normal_cdf(x);
            return share + y * (1.0F - share) * 1.5957691F * (1.0F + 0.134145F * x * x);
        }
        case HardSigmoid: return f.alpha * one_if(y > 0 && y < 1);
        case HardSwish: return x > -3 && x < 3 ? x / 3 + 0.5F : one_if(x > 0);
        case LeakyRelu: return x > 0 ? 1.0F : f.alpha;
        case Linear: return f.alpha;
        case Log: return 1.0F / x;
        case Mish: {
            const float share = std::tanh(softplus(x));
            return share + x * (1.0F - share * share) * logistic(x);
        }
        case Quantise: return one_if(y > f.low && y < f.high) / f.alpha;
        case Reciprocal: return -y * y;
        case RoundToHalf: return 1.0F;
        case ScaledTanh: return f.beta * (f.alpha - y * y / f.alpha);
        case Sigmoid: return y * (1.0F - y);
        case Sin: return std::cos(x);
        case Softplus: return logistic(x);
        case Softsign: return (1.0F - std::abs(y)) * (1.0F - std::abs(y));
        case Sqrt: return 0.5F / y;
        case Swish: return f.alpha * y + logistic(f.alpha * x) * (1.0F - f.alpha * y);
        case Tan: return 1.0F + y * y;
        case Tanh: return 1.0F - y * y;
        case ThresholdedRelu: return one_if(x > f.alpha);
        case Ceil:
        case Floor:
        case IsNan:
        case Round:
        case Sign:
        case Truncate:
        case Whole:
        case Wrap: break;
    }
    return 0.0F;
}

/// The chain rule, except that a zero gradient stays zero even if the derivative is infinite.
CONVSCOPE_SCALAR float times_slope(float signal, float steepness) {
    return signal == 0.0F ? 0.0F : signal * steepness;
}

CONVSCOPE_SCALAR float pass_back(const UnaryProblem& unary, float signal, float x, float y) {
    const bool uses_slope = unary.gate == Gate::Active || unary.gate == Gate::ActiveAndPositive;
    const float passed = pass_gate(unary.gate, signal, 1.0F);
    return uses_slope ? times_slope(passed, slope(unary.unary_op, x, y)) : passed;
}

CONVSCOPE_SCALAR float evaluate(Arithmetic arithmetic, float a, float b) {
    using enum Arithmetic;
    switch (arithmetic) {
        case Add: return a + b;
        case Sub: return a - b;
        case Mul: return a * b;
        case Div: return a / b;
        case Pow: return b == 2.0F ? a * a : std::pow(a, b);
        case Max: return larger(a, b);
        case Min: return -larger(-a, -b);
        case PRelu: return a < 0 ? a * b : a;
        case Mod: {
            const float rest = std::fmod(a, b);
            return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
        }
        case FMod: return std::fmod(a, b);
        case KeepIf: return b != 0 ? a : 0.0F;
        case KeepUnless: return b != 0 ? 0.0F : a;
        case Equal: return one_if(a == b);
        case Less: return one_if(a < b);
        case LessOrEqual: return one_if(a <= b);
    }
    return a;
}

/// The derivative with respect to `a` if `operand` is 0, and otherwise `b`. A tie goes to `a`.
CONVSCOPE_SCALAR float slope(Arithmetic arithmetic, int operand, float a, float b) {
    using enum Arithmetic;
    const bool of_a = operand == 0;
    switch (arithmetic) {
        case Add: return 1.0F;
        case Sub: return of_a ? 1.0F : -1.0F;
        case Mul: return of_a ? b : a;
        case Div: return of_a ? 1.0F / b : -a / (b * b);
        case Pow: return of_a ? b * std::pow(a, b - 1.0F) : std::pow(a, b) * std::log(a);
        case Max: return one_if((a >= b) == of_a);
        case Min: return one_if((a <= b) == of_a);
        case Mod: return of_a ? 1.0F : -std::floor(a / b);
        case FMod: return of_a ? 1.0F : -std::trunc(a / b);
        case KeepIf: return one_if(of_a && b != 0);
        case KeepUnless: return one_if(of_a && b == 0);
        case Equal:
        case Less:
        case LessOrEqual: return 0.0F;
        case PRelu: break;
    }
    if (a > 0) return one_if(of_a);
    return of_a ? b : a;
}

}  // namespace convscope::kernels
