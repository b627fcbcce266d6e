#pragma once

namespace convscope::kernels::cpu {

/// A row-major matrix, or part of one.
template <class Value>
struct MatrixView {
    Value* data;
    int row_stride;
    bool is_transposed = false;  ///< For an operand: what is stored is its transpose.
};

/// product[rows x columns] = left[rows x depth] * right[depth x columns], on all threads. If it
/// `adds`, the product is added to what is there.
void matmul(int rows, int columns, int depth, MatrixView<const float> left,
            MatrixView<const float> right, MatrixView<float> product, bool adds = false);

/// The number of threads that the CPU kernels use.
int thread_count();

}  // namespace convscope::kernels::cpu
