#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

double within(double x, double low, double high) {
    return std::isnan(x) ? x : std::min(std::max(x, low), high);
}

double nearest_half(double x) {
    double step = 0x1p-24;
    while (std::abs(x) >= 2048 * step && step < 64) step *= 2;
    const double rounded = std::rint(x / step) * step;
    return std::abs(rounded) > 65504 ? std::copysign(INFINITY, x) : rounded;
}

double wrapped(double whole, double low, double span) {
    return whole - span * std::floor((whole - low) / span);
}

double value_of(const UnaryOp& f, double x) {
    using enum Function;
    using namespace std::numbers;
    if (std::isnan(x)) return f.function == IsNan ? 1 : x;
    const double above = std::max(x, 0.0);
    const double below = std::min(x, 0.0);
    switch (f.function) {
        case Abs: return std::abs(x);
        case Acos: return std::acos(x);
        case Asin: return std::asin(x);
        case Atan: return std::atan(x);
        case Ceil: return std::ceil(x);
        case Celu: return above + f.alpha * (std::exp(below / f.alpha) - 1);
        case Clip: return within(x, f.low, f.high);
        case Cos: return std::cos(x);
        case Elu: return f.beta * (above + f.alpha * (std::exp(below) - 1));
        case Erf: return std::erf(x);
        case Exp: return std::exp(x);
        case Floor: return std::floor(x);
        case Gelu: return x / 2 * (1 + std::erf(x / sqrt2));
        case GeluTanh:
            return x / 2 * (1 + std::tanh(std::sqrt(2 / pi) * (x + 0.044715 * x * x * x)));
        case HardSigmoid: return within(f.alpha * x + f.beta, 0, 1);
        case HardSwish: return x * within(x + 3, 0, 6) / 6;
        case IsNan: return 0;
        case LeakyRelu: return above + f.alpha * below;
        case Linear: return f.alpha * (x - f.beta);
        case Log: return std::log(x);
        case Mish: return x * std::tanh(std::log(1 + std::exp(x)));
        case Quantise:
            // The quotient is rounded to float32 first, since that decides which way a tie goes.
            return within(std::rint(static_cast<float>(x / f.alpha)) + f.beta, f.low, f.high);
        case Reciprocal: return 1 / x;
        case Round: return std::rint(x);
        case RoundToHalf: return nearest_half(x);
        case Sigmoid: return 1 / (1 + std::exp(-x));
        case Sign: return x == 0 ? 0 : x / std::abs(x);
        case Sin: return std::sin(x);
        case Softplus: return std::log(1 + std::exp(x));
        case Softsign: return x / (1 + std::abs(x));
        case Sqrt: return std::sqrt(x);
        case Swish: return x / (1 + std::exp(-f.alpha * x));
        case ScaledTanh: return f.alpha * std::tanh(f.beta * x);
        case Tan: return std::tan(x);
        case Tanh: return std::tanh(x);
        case ThresholdedRelu: return x > f.alpha ? x : 0;
        case Truncate: return std::trunc(x);
        case Whole: return std::abs(x) < 16777216 ? std::trunc(x) : NAN;
        case Wrap: return wrapped(std::trunc(x), f.low, f.high - f.low);
    }
    return x;
}

double value_of(Arithmetic arithmetic, double a, double b) {
    using enum Arithmetic;
    switch (arithmetic) {
        case Add: return a + b;
        case Sub: return a - b;
        case Mul: return a * b;
        case Div: return a / b;
        case Pow: return std::pow(a, b);
        case Max: return std::isnan(b) ? b : std::max(a, b);
        case Min: return std::isnan(b) ? b : std::min(a, b);
        case PRelu: return a < 0 ? a * b : a;
        case Mod: return a - b * std::floor(a / b);
        case FMod: return std::isinf(b) && std::isfinite(a) ? a : a - b * std::trunc(a / b);
        case KeepIf: return b == 0 ? 0 : a;
        case KeepUnless: return b == 0 ? a : 0;
        case Equal: return a == b ? 1 : 0;
        case Less: return a < b ? 1 : 0;
        case LessOrEqual: return a <= b ? 1 : 0;
    }
    return a;
}

double slope_of(const UnaryOp& f, double x) {
    if (f.function == Function::RoundToHalf) return 1;
    if (f.function != Function::Quantise) {
        return slope_by_difference([&](double near) { return value_of(f, near); }, x);
    }
    const double level = value_of(f, x);
    return level > f.low && level < f.high ? 1 / f.alpha : 0;
}

}  // namespace

void run(const UnaryProblem& unary, const Buffers& buffers) {
    for (int i = 0; i < unary.count; ++i) {
        buffers.output[i] = static_cast<float>(value_of(unary.unary_op, buffers.input[i]));
    }
}

void run_backward(const UnaryProblem& unary, const Buffers& buffers) {
    const Gate gate = unary.gate;
    for (int i = 0; i < unary.count; ++i) {
        double signal = buffers.input[i];
        if (gate == Gate::Positive || gate == Gate::ActiveAndPositive)
            signal = std::max(signal, 0.0);
        if (gate == Gate::Active || gate == Gate::ActiveAndPositive) {
            signal *= slope_of(unary.unary_op, buffers.forward_input[i]);
        }
        buffers.output[i] = static_cast<float>(signal);
    }
}

void run(const BinaryProblem& binary, const Buffers& buffers) {
    for (int i = 0; i < binary.output_count(); ++i) {
        buffers.output[i] = static_cast<float>(
            value_of(binary.arithmetic, buffers.operands[0][binary.indexers[0].offset(i)],
                     buffers.operands[1][binary.indexers[1].offset(i)]));
    }
}

void run_backward(const BinaryProblem& binary, const Buffers& buffers) {
    const StridedIndex& own = binary.indexers[buffers.operand];
    std::vector<double> sums(own.extent());
    for (int i = 0; i < binary.output_count(); ++i) {
        std::array<double, 2> pair{buffers.operands[0][binary.indexers[0].offset(i)],
                                   buffers.operands[1][binary.indexers[1].offset(i)]};
        const auto with = [&](double near) {
            pair[buffers.operand] = near;
            return value_of(binary.arithmetic, pair[0], pair[1]);
        };
        if (is_comparison(binary.arithmetic)) continue;  // A tie is a jump, with no slope.
        if (buffers.input[i] == 0) continue;  // Also where a mask has made the value infinite.
        sums[own.offset(i)] += buffers.input[i] * slope_by_difference(with, pair[buffers.operand]);
    }
    std::ranges::copy(sums, buffers.output);
}

void run(const ScaleProblem& scale, const Buffers& buffers) {
    for (int i = 0; i < scale.output_count(); ++i) {
        const int channel = i / scale.rows.inner % scale.rows.length;
        buffers.output[i] = static_cast<float>(double{buffers.input[i]} * buffers.weights[channel] +
                                               buffers.bias[channel]);
    }
}

void run_backward(const ScaleProblem& scale, const Buffers& buffers) {
    for (int i = 0; i < scale.output_count(); ++i) {
        buffers.output[i] =
            buffers.input[i] * buffers.weights[i / scale.rows.inner % scale.rows.length];
    }
}

}  // namespace convscope::kernels::reference
