// The innermost loop of a matrix product, whose sums stay in vector registers.
#pragma once

#include <span>

namespace convscope::kernels::cpu {

/// The floats in a vector: 16 with AVX-512 and 8 with AVX2. Zero if there is no microkernel for
/// this processor.
int vector_lanes();

/// product[rows x columns] = left[rows x depth] * panel[depth x `vectors` vectors]
struct PanelProduct {
    static constexpr int kMostVectors = 3;

    int rows;
    int columns;  ///< The rest of the panel is padding.
    int depth;
    const float* left;
    int left_pitch;
    const float* panel;
    int vectors;
    float* product;
    int product_pitch;
    bool adds = false;            ///< To what `product` holds.
    const float* bias = nullptr;  ///< For each row.
    /// Tensors that lie like `product`, and are needed next. Their lines are fetched meanwhile.
    std::span<const float* const> upcoming;
    int first_upcoming = 0;
};

void multiply_panel(const PanelProduct& work);

}  // namespace convscope::kernels::cpu
