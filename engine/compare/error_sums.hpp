#pragma once

#include <span>

namespace convscope {

/// The sums from which the difference between tensors x and y follows, over any number of inputs.
struct ErrorSums {
    /// The SNR of equal tensors. A NaN or infinity on one side alone gives its negative.
    static constexpr double kExact = 300;

    double xx = 0;
    double yy = 0;
    double xy = 0;
    double error = 0;  ///< The sum of (x - y)².
    bool is_broken = false;

    static ErrorSums of(std::span<const float> x, std::span<const float> y);
    ErrorSums& operator+=(const ErrorSums& more);

    double cosine() const;
    /// 20 log10(‖x‖ / ‖x - y‖), in dB.
    double snr_db() const;
};

}  // namespace convscope
