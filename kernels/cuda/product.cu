// Batched matrix multiplication, a thread for each output. CNNs use it in small attention blocks.
#include "kernels/cuda/runtime/common.cuh"
#include "kernels/cuda/variants.hpp"

namespace convscope::kernels::cuda {
namespace {

/// A stack of matrices, as seen along the output's axis and along the sum.
struct Factor {
    const float* values;
    int stored;
    int size;
    int outer_step;
    int depth_step;

    __device__ const float* line(int matrix, int place) const {
        return values + matrix % stored * size + place * outer_step;
    }
};

__global__ void multiply(Rows outputs, int depth, Factor left, Factor right, float* output) {
    await_inputs();
    const int i = thread_index();
    if (i >= outputs.count()) return;
    const int matrix = i / outputs.inner / outputs.length;
    const float* a = left.line(matrix, i / outputs.inner % outputs.length);
    const float* b = right.line(matrix, i % outputs.inner);
    float sum = 0.0F;
    for (int k = 0; k < depth; ++k) sum += a[k * left.depth_step] * b[k * right.depth_step];
    output[i] = sum;
}

void launch_product(Rows outputs, int depth, Factor left, Factor right, const Buffers& buffers) {
    launch(multiply, divide_up(outputs.count(), kBlock), kBlock, buffers.stream, outputs, depth,
           left, right, buffers.output);
}

Factor operand_of(const ProductProblem& p, const Buffers& buffers, int operand, int outer_step,
                  int depth_step) {
    return {buffers.operands[operand], p.stored[operand], p.matrix_size(operand), outer_step,
            depth_step};
}

void multiply_all(const ProductProblem& p, const Buffers& buffers) {
    launch_product({p.count, p.rows, p.columns}, p.depth, operand_of(p, buffers, 0, p.depth, 1),
                   operand_of(p, buffers, 1, 1, p.columns), buffers);
}

void multiply_all_back(const ProductProblem& p, const Buffers& buffers) {
    const int size = p.rows * p.columns;
    if (buffers.operand == 0) {
        launch_product({p.count, p.rows, p.depth}, p.columns,
                       {buffers.input, p.count, size, p.columns, 1},
                       operand_of(p, buffers, 1, p.columns, 1), buffers);
    } else {
        launch_product({p.count, p.depth, p.columns}, p.rows, operand_of(p, buffers, 0, 1, p.depth),
                       {buffers.input, p.count, size, 1, p.columns}, buffers);
    }
}

}  // namespace

KernelVariants variants_for(const ProductProblem& product) {
    return only("naive", "One thread for each output value.", multiply_all, product);
}

KernelVariants backward_variants_for(const ProductProblem& product) {
    return only("naive", "One thread for each gradient.", multiply_all_back, product);
}

}  // namespace convscope::kernels::cuda
