#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {

void run(const DenseProblem& dense, const Buffers& buffers) {
    for (int item = 0; item < dense.batch; ++item) {
        std::vector<double> sums(buffers.bias, buffers.bias + dense.outputs);
        for (int in = 0; in < dense.inputs; ++in) {
            if (buffers.is_interrupted()) return;
            const double value = buffers.input[item * dense.inputs + in];
            for (int out = 0; out < dense.outputs; ++out) {
                sums[out] += value * buffers.weights[in * dense.outputs + out];
            }
        }
        for (int out = 0; out < dense.outputs; ++out) {
            buffers.output[item * dense.outputs + out] = static_cast<float>(sums[out]);
        }
    }
}

void run_backward(const DenseProblem& dense, const Buffers& buffers) {
    for (int item = 0; item < dense.batch; ++item) {
        for (int in = 0; in < dense.inputs; ++in) {
            double sum = 0;
            for (int out = 0; out < dense.outputs; ++out) {
                sum += double{buffers.input[item * dense.outputs + out]} *
                       buffers.weights[in * dense.outputs + out];
            }
            buffers.output[item * dense.inputs + in] = static_cast<float>(sum);
        }
    }
}

}  // namespace convscope::kernels::reference
