#include <cmath>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {

void run(const ReluProblem& relu, const Buffers& buffers) {
    for (int i = 0; i < relu.count; ++i) {
        buffers.output[i] = buffers.input[i] < 0 ? 0 : buffers.input[i];
    }
}

void run(const SoftmaxProblem& softmax, const Buffers& buffers) {
    const int step = softmax.inner;
    for (int row = 0; row < softmax.rows(); ++row) {
        const float* input = buffers.input + softmax.row_start(row);
        float* output = buffers.output + softmax.row_start(row);
        double peak = input[0];
        for (int i = 1; i < softmax.classes; ++i) peak = std::fmax(peak, input[i * step]);
        double total = 0;
        for (int i = 0; i < softmax.classes; ++i) total += std::exp(input[i * step] - peak);
        const double log_total = std::log(total);
        for (int i = 0; i < softmax.classes; ++i) {
            const double log_share = input[i * step] - peak - log_total;
            output[i * step] = static_cast<float>(softmax.is_log ? log_share : std::exp(log_share));
        }
    }
}

void run_backward(const ReluProblem& relu, const Buffers& buffers) {
    for (int i = 0; i < relu.count; ++i) {
        const bool is_active = buffers.forward_input[i] > 0;
        const bool is_positive = buffers.input[i] > 0;
        const bool passes = relu.gate == Gate::Open || (relu.gate == Gate::Active && is_active) ||
                            (relu.gate == Gate::Positive && is_positive) ||
                            (is_active && is_positive);
        buffers.output[i] = passes ? buffers.input[i] : 0;
    }
}

// dx_i = y_i * (dy_i - sum(k) dy_k * y_k); of the logarithm, dy_i - exp(y_i) * sum(k) dy_k
void run_backward(const SoftmaxProblem& softmax, const Buffers& buffers) {
    for (int row = 0; row < softmax.rows(); ++row) {
        const int first = softmax.row_start(row);
        const int end = first + softmax.classes * softmax.inner;
        double expected = 0;
        for (int i = first; i < end; i += softmax.inner)
            expected += double{buffers.input[i]} * (softmax.is_log ? 1 : buffers.forward_output[i]);
        for (int i = first; i < end; i += softmax.inner) {
            const double y = buffers.forward_output[i];
            buffers.output[i] =
                static_cast<float>(softmax.is_log ? buffers.input[i] - std::exp(y) * expected
                                                  : y * (buffers.input[i] - expected));
        }
    }
}

}  // namespace convscope::kernels::reference
