#include "engine/runtime/compare.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/format.h>

#include "kernels/common/overflow.hpp"

namespace convscope {
namespace {

/// Below this a float32 may have been flushed to zero, or an exponential clamped.
constexpr double kFloatUnderflow = 1e-36;
constexpr double kLeastHalf = 0x1p-24;
constexpr double kHalfStep = 0x1p-10;
/// The noise in the reference is one more draw from the distribution that the drift samples.
constexpr double kNoiseMargin = 1.5;

std::string position_of(std::size_t index, const Shape& shape) {
    Shape position(shape.size());
    for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
        position[axis] = static_cast<std::int64_t>(index % shape[axis]);
    }
    return fmt::format("[{}]", fmt::join(position, ", "));
}

/// The size of a tensor's ordinary values: about the maximum, for Gaussian ones. It is estimated
/// from the smallest tenth and from below any wide gap, so that outliers or a mask cannot raise it.
double ordinary_magnitude(std::span<const float> values) {
    constexpr int kGapOctaves = 8;
    constexpr int kOctavesAboveTenth = 5;
    constexpr int kBias = 127;
    std::array<std::int64_t, 256> by_exponent{};
    for (const float value : values) {
        if (std::isnormal(value)) ++by_exponent[std::bit_cast<std::uint32_t>(value) >> 23 & 0xFF];
    }
    int top = 0;
    for (int exponent = 1; exponent < std::ssize(by_exponent); ++exponent) {
        if (top > 0 && exponent - top > kGapOctaves) break;
        if (by_exponent[exponent] > 0) top = exponent;
    }
    std::partial_sum(by_exponent.begin(), by_exponent.end(), by_exponent.begin());
    const auto tenth = static_cast<int>(
        std::ranges::upper_bound(by_exponent, by_exponent[top] / 10) - by_exponent.begin());
    return std::ldexp(1.0, std::min(tenth + kOctavesAboveTenth, top) + 1 - kBias);
}

/// The most that any value moved, beyond the share of itself by which it was disturbed.
double largest_noise(const Comparison& values, double relative) {
    constexpr int kDisturbances = 8;
    double noise = 0;
    for (std::size_t i = 0; i < values.drift.size(); ++i) {
        const double own = kDisturbances * relative * std::abs(values.actual[i]);
        if (std::isfinite(values.drift[i])) noise = std::max(noise, values.drift[i] - own);
    }
    return noise;
}

class Limits {
public:
    Limits(const Comparison& values, const Allowance& allowance, const Tolerance& tolerance)
        : allowance_(allowance),
          tolerance_(tolerance),
          largest_(values.largest),
          ordinary_(tolerance.relative ? 0 : ordinary_magnitude(values.expected)),
          noise_(allowance.is_noisy ? kNoiseMargin * largest_noise(values, allowance.relative())
                                    : 0) {}

    double at(double magnitude, double drift) const {
        return tolerance_.relative
                   ? stated(*tolerance_.relative, drift)
                   : std::max(by_default(magnitude, drift), tolerance_.absolute.value_or(0));
    }

private:
    double underflow() const {
        return allowance_.is_half || allowance_.is_rounded_to_half ? kLeastHalf : kFloatUnderflow;
    }

    double stated(double relative, double drift) const {
        const double rounding =
            std::max({Tolerance::kFloatRelative * largest_, drift, underflow()});
        return std::max(relative * largest_,
                        tolerance_.absolute.value_or(std::min(rounding, Tolerance::kAbsolute)));
    }

    double by_default(double magnitude, double drift) const {
        const double relative = allowance_.relative();
        const double own =
            std::max({relative * std::max(magnitude, ordinary_), drift, underflow()});
        const double at_most =
            std::max(relative * largest_, tolerance_.absolute.value_or(Tolerance::kAbsolute));
        // Real rounding to float16 is a twentieth of the disturbance, and a network can amplify it.
        const double amplified = allowance_.is_half && std::isfinite(drift) ? drift / 4 : 0;
        return std::max(std::min(own, at_most), amplified) + allowance_.level + noise_ +
               (allowance_.is_rounded_to_half ? kHalfStep * magnitude : 0);
    }

    const Allowance& allowance_;
    const Tolerance& tolerance_;
    double largest_;
    double ordinary_;
    double noise_;
};

/// Whether error / limit exceeds other_error / other_limit, where a limit may be zero.
bool is_worse(double error, double limit, double other_error, double other_limit) {
    if (limit == other_limit || std::isinf(other_error)) return error > other_error;
    return error * other_limit > other_error * limit;
}

}  // namespace

bool TensorCheck::is_worse_than(const TensorCheck& other) const {
    if (!error || !other.error) return other.error.has_value();
    return is_worse(*error, limit, *other.error, other.limit);
}

TensorCheck compare(TensorCheck check, const Comparison& values, const Tolerance& tolerance) {
    const auto& [actual, expected, drift, largest, first] = values;
    const Limits limits(values, check.allowance, tolerance);
    check.limit = limits.at(0, 0);
    double worst_error = 0;
    std::size_t worst = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (std::isnan(actual[i]) || std::isnan(expected[i])) {
            check.failure =
                fmt::format("NaN in the {} at {}", std::isnan(expected[i]) ? "reference" : "result",
                            position_of(first + i, check.shape));
            return check;
        }
        if (actual[i] == expected[i]) continue;
        const double error = std::abs(double{actual[i]} - expected[i]);
        const double limit = limits.at(std::isinf(expected[i]) ? 0 : std::abs(expected[i]),
                                       drift.empty() ? 0 : drift[i]);
        if (worst_error == 0 || is_worse(error, limit, worst_error, check.limit)) {
            worst_error = error;
            check.limit = limit;
            worst = i;
        }
    }
    check.error = worst_error;
    if (worst_error <= check.limit) return check;
    const bool overflowed = std::isinf(actual[worst]) && std::isfinite(expected[worst]) &&
                            std::abs(expected[worst]) >= kernels::kHalfOverflow &&
                            (check.allowance.is_half || check.allowance.is_rounded_to_half);
    check.failure = fmt::format("the value at {} is {:.7g}, and the reference has {:.7g}{}",
                                position_of(first + worst, check.shape), actual[worst],
                                expected[worst], overflowed ? ", which overflows float16" : "");
    return check;
}

TensorCheck compare(const std::string& name, const Tensor& actual, const Tensor& expected,
                    const Tolerance& tolerance) {
    return compare({.name = name, .shape = actual.shape},
                   {.actual = actual.values,
                    .expected = expected.values,
                    .largest = largest_finite_magnitude(expected.values)},
                   tolerance);
}

}  // namespace convscope
