// A matrix product whose right factor is gathered as it is needed, and whose results are handed on
// while they are still in the cache. It needs a microkernel (microkernel.hpp).
#pragma once

#include <functional>

#include "kernels/common/variant.hpp"

namespace convscope::kernels::cpu {

/// Some columns of one row.
struct Stretch {
    int row;
    int first;
    int count;
};

/// `count` products of [rows x depth] and [depth x columns]. They lie one after another in
/// `buffers.output`, and get the epilogue.
struct Products {
    int count = 1;
    int rows = 1;
    int depth = 1;
    int columns = 1;
    /// Product `i` takes left matrix `i % left_count`, and the row biases that go with it.
    const float* left = nullptr;
    int left_count = 1;
    const float* row_bias = nullptr;
    const float* column_bias = nullptr;
    /// The right matrices, one after another; or null, and `gather` writes a stretch of one.
    const float* right = nullptr;
    std::function<void(int product, Stretch stretch, float* to)> gather;
};

void multiply_by_panels(const Products& products, const Buffers& buffers);

}  // namespace convscope::kernels::cpu
