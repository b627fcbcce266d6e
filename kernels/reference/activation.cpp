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
        for (int i = 0; i < softmax.classes; ++i) {
            output[i * step] = static_cast<float>(std::exp(input[i * step] - peak) / total);
        }
    }
}

}  // namespace convscope::kernels::reference
