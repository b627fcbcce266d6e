#include "kernels/cpu/matmul.hpp"

#include <new>
#include <stdexcept>

#include <dnnl.h>
#include <omp.h>

namespace convscope::kernels::cpu {

void matmul(int rows, int columns, int depth, MatrixView<const float> left,
            MatrixView<const float> right, MatrixView<float> product, bool adds) {
    const dnnl_status_t status =
        dnnl_sgemm(left.is_transposed ? 'T' : 'N', right.is_transposed ? 'T' : 'N', rows, columns,
                   depth, 1.0F, left.data, left.row_stride, right.data, right.row_stride,
                   adds ? 1.0F : 0.0F, product.data, product.row_stride);
    if (status == dnnl_out_of_memory) throw std::bad_alloc();
    if (status != dnnl_success) throw std::runtime_error("oneDNN refused a matrix product");
}

int thread_count() {
    return omp_get_max_threads();
}

}  // namespace convscope::kernels::cpu
