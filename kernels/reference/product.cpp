#include <algorithm>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

/// Calls `visit(output index, left index, right index)` for each term.
template <class Visit>
void for_each_term(const ProductProblem& product, const Buffers& buffers, Visit visit) {
    for (int index = 0; index < product.output_count(); ++index) {
        const int column = index % product.columns;
        if (column == 0 && buffers.is_interrupted()) return;
        const int row = index / product.columns % product.rows;
        const int matrix = index / product.columns / product.rows;
        for (int k = 0; k < product.depth; ++k) {
            visit(index, (matrix % product.stored[0] * product.rows + row) * product.depth + k,
                  (matrix % product.stored[1] * product.depth + k) * product.columns + column);
        }
    }
}

}  // namespace

void run(const ProductProblem& product, const Buffers& buffers) {
    std::vector<double> sums(product.output_count());
    for_each_term(product, buffers, [&](int out, int left, int right) {
        sums[out] += double{buffers.operands[0][left]} * buffers.operands[1][right];
    });
    std::ranges::copy(sums, buffers.output);
}

void run_backward(const ProductProblem& product, const Buffers& buffers) {
    const bool of_left = buffers.operand == 0;
    std::vector<double> sums(product.operand_count(buffers.operand));
    for_each_term(product, buffers, [&](int out, int left, int right) {
        const double other = of_left ? buffers.operands[1][right] : buffers.operands[0][left];
        sums[of_left ? left : right] += buffers.input[out] * other;
    });
    std::ranges::copy(sums, buffers.output);
}

}  // namespace convscope::kernels::reference
