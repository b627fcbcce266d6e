// Local response normalisation (LRN) of one value, for the CPU and CUDA kernels. `at` points to the
// value, which is in channel `channel`.
#pragma once

#include "kernels/common/scalar.hpp"

namespace convscope::kernels {

CONVSCOPE_SCALAR float lrn_base(const LrnProblem& lrn, const float* at, int channel) {
    float squares = 0.0F;
    for (int c = -lrn.before(); c <= lrn.after(); ++c) {
        if (!lrn.has_channel(channel + c)) continue;
        squares += at[c * lrn.rows.inner] * at[c * lrn.rows.inner];
    }
    return lrn.bias + lrn.alpha / lrn.size * squares;
}

/// base^-beta. Nearly every model has AlexNet's 0.75, for which two roots are far cheaper.
CONVSCOPE_SCALAR float lrn_factor(const LrnProblem& lrn, float base) {
    return lrn.beta == 0.75F ? 1.0F / std::sqrt(base * std::sqrt(base)) : std::pow(base, -lrn.beta);
}

/// dx_c = dy_c * base_c^-beta - 2 alpha beta / size * x_c * sum(k that read c) dy_k * y_k / base_k
CONVSCOPE_SCALAR float lrn_gradient(const LrnProblem& lrn, const float* x, const float* y,
                                    const float* gradient, int channel) {
    float pull = 0.0F;
    for (int c = -lrn.after(); c <= lrn.before(); ++c) {
        const int k = c * lrn.rows.inner;
        if (!lrn.has_channel(channel + c) || gradient[k] == 0.0F) continue;
        pull += gradient[k] * y[k] / lrn_base(lrn, x + k, channel + c);
    }
    return *gradient * lrn_factor(lrn, lrn_base(lrn, x, channel)) -
           2 * lrn.alpha * lrn.beta / lrn.size * *x * pull;
}

}  // namespace convscope::kernels
