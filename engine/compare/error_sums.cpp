#include "engine/compare/error_sums.hpp"

#include <algorithm>
#include <cmath>

namespace convscope {

ErrorSums ErrorSums::of(std::span<const float> x, std::span<const float> y) {
    double xx = 0;
    double yy = 0;
    double xy = 0;
    double error = 0;
#pragma omp simd reduction(+ : xx, yy, xy, error)
    for (std::size_t i = 0; i < x.size(); ++i) {
        const double a = x[i];
        const double b = y[i];
        xx += a * a;
        yy += b * b;
        xy += a * b;
        error += (a - b) * (a - b);
    }
    if (std::isfinite(error)) return {xx, yy, xy, error};
    // A mask's infinity is no error where both sides have it.
    ErrorSums sums;
    for (std::size_t i = 0; i < x.size(); ++i) {
        const double a = x[i];
        const double b = y[i];
        if (std::isfinite(a - b)) {
            sums += {a * a, b * b, a * b, (a - b) * (a - b)};
        } else {
            sums.is_broken |= a != b;
        }
    }
    return sums;
}

ErrorSums& ErrorSums::operator+=(const ErrorSums& more) {
    *this = {xx + more.xx, yy + more.yy, xy + more.xy, error + more.error,
             is_broken || more.is_broken};
    return *this;
}

double ErrorSums::cosine() const {
    if (is_broken) return 0;
    if (error == 0) return 1;
    return xx * yy > 0 ? std::clamp(xy / std::sqrt(xx * yy), -1.0, 1.0) : 0;
}

double ErrorSums::snr_db() const {
    if (is_broken) return -kExact;
    return error == 0 ? kExact : std::clamp(10 * std::log10(xx / error), -kExact, kExact);
}

}  // namespace convscope
