// Batched matrix multiplication.
#include "kernels/cpu/matmul.hpp"
#include "kernels/cpu/variants.hpp"

namespace convscope::kernels::cpu {
namespace {

const float* matrix_of(const ProductProblem& p, const Buffers& buffers, int operand, int matrix) {
    return buffers.operands[operand] + matrix % p.stored[operand] * p.matrix_size(operand);
}

void multiply_all(const ProductProblem& p, const Buffers& buffers) {
    for (int i = 0; i < p.count; ++i) {
        matmul(p.rows, p.columns, p.depth, {matrix_of(p, buffers, 0, i), p.depth},
               {matrix_of(p, buffers, 1, i), p.columns},
               {buffers.output + i * p.rows * p.columns, p.columns});
    }
}

void multiply_all_back(const ProductProblem& p, const Buffers& buffers) {
    for (int i = 0; i < p.count; ++i) {
        const MatrixView<const float> gradient{buffers.input + i * p.rows * p.columns, p.columns};
        float* output = buffers.output + i * p.matrix_size(buffers.operand);
        if (buffers.operand == 0) {
            matmul(p.rows, p.depth, p.columns, gradient,
                   {matrix_of(p, buffers, 1, i), p.columns, true}, {output, p.depth});
        } else {
            matmul(p.depth, p.columns, p.rows, {matrix_of(p, buffers, 0, i), p.depth, true},
                   gradient, {output, p.columns});
        }
    }
}

}  // namespace

KernelVariants variants_for(const ProductProblem& product) {
    return only("GEMM", "One matrix product for each pair.", multiply_all, product);
}

KernelVariants backward_variants_for(const ProductProblem& product) {
    return only("GEMM", "Multiplies by the other operand, transposed.", multiply_all_back, product);
}

}  // namespace convscope::kernels::cpu
