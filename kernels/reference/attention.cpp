#include <cmath>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {

void run(const AttentionProblem& attention, const Buffers& buffers) {
    std::vector<double> scores(attention.keys);
    for (int line = 0; line < attention.count * attention.queries; ++line) {
        if (buffers.is_interrupted()) return;
        const int matrix = line / attention.queries;
        const int query = line % attention.queries;
        const auto row_of = [&](int operand, int row) {
            return buffers.operands[operand] + attention.operands[operand].row_start(matrix, row);
        };
        double peak = -HUGE_VAL;
        for (int key = 0; key < attention.keys; ++key) {
            const float* q = row_of(0, query);
            const float* k = row_of(1, key);
            double sum = 0;
            for (int i = 0; i < attention.depth; ++i) sum += double{q[i]} * k[i];
            scores[key] = sum * attention.scale;
            peak = std::fmax(peak, scores[key]);
        }
        double total = 0;
        std::vector<double> sums(attention.width);
        for (int key = 0; key < attention.keys; ++key) {
            const double share = std::exp(scores[key] - peak);
            const float* v = row_of(2, key);
            total += share;
            for (int i = 0; i < attention.width; ++i) sums[i] += share * v[i];
        }
        float* output = buffers.output + attention.output.row_start(matrix, query);
        for (int i = 0; i < attention.width; ++i) output[i] = static_cast<float>(sums[i] / total);
    }
}

}  // namespace convscope::kernels::reference
