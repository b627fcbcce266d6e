// Dense layers.
//   by output   each output along its own row of weights, one product at a time
//   transposed  the same over the transposed matrix, where each product is in another cache line
//   reduction   the lanes of a vector share each row, and are added up at its end
//   GEMM        a matrix product; best when a batch shares each weight that is read
//   panels      the same, with the epilogue applied while the results are in the cache
//   skip zeros  for one item the time goes on reading weights, and after a ReLU about half of the
//               rows are multiplied by zero: those are never read
#include <algorithm>
#include <array>

#include "kernels/common/packing.hpp"
#include "kernels/common/scalar.hpp"
#include "kernels/cpu/epilogue.hpp"
#include "kernels/cpu/matmul.hpp"
#include "kernels/cpu/microkernel.hpp"
#include "kernels/cpu/panels.hpp"
#include "kernels/cpu/runs.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

// Slices have a fixed size, so the order of the sum does not depend on the number of threads.
constexpr int kSliceInputs = 256;
constexpr int kRowsAtOnce = 8;
constexpr int kLargestSkippingBatch = 2;
constexpr int kFewestItemsForPanels = 32;

CONVSCOPE_VECTORISED void add(float* sums, const float* terms, int count) {
    for (int i = 0; i < count; ++i) sums[i] += terms[i];
}

void multiply_all(const DenseProblem& dense, const Buffers& buffers) {
    matmul(dense.batch, dense.outputs, dense.inputs, {buffers.input, dense.inputs},
           {buffers.weights, dense.outputs}, {buffers.output, dense.outputs});
    for (int item = 0; item < dense.batch; ++item) {
        add(buffers.output + item * dense.outputs, buffers.bias, dense.outputs);
    }
    finish(buffers, 0, dense.output_count());
}

void multiply_in_panels(const DenseProblem& dense, const Buffers& buffers) {
    multiply_by_panels({.rows = dense.batch,
                        .depth = dense.inputs,
                        .columns = dense.outputs,
                        .left = buffers.input,
                        .column_bias = buffers.bias,
                        .right = buffers.weights},
                       buffers);
}

/// sums = input[0..count) * weights, reading only the rows of inputs other than zero.
CONVSCOPE_VECTORISED void sum_slice(const float* input, const float* weights, int count,
                                    int outputs, float* sums) {
    std::array<float, kSliceInputs> values{};
    std::array<const float*, kSliceInputs> rows{};
    int active = 0;
    for (int i = 0; i < count; ++i) {
        if (input[i] == 0.0F) continue;
        values[active] = input[i];
        rows[active++] = weights + i * outputs;
    }
    // The last group is filled up with zero times a row that is read anyway.
    for (; active % kRowsAtOnce != 0; ++active) rows[active] = rows[active - 1];

    std::fill_n(sums, outputs, 0.0F);
    for (int first = 0; first < active; first += kRowsAtOnce) {
#pragma omp simd
        for (int out = 0; out < outputs; ++out) {
            float sum = sums[out];
            for (int i = 0; i < kRowsAtOnce; ++i) sum += values[first + i] * rows[first + i][out];
            sums[out] = sum;
        }
    }
}

void multiply_non_zero(const DenseProblem& dense, const Buffers& buffers) {
    const int slices = divide_up(dense.inputs, kSliceInputs);
    for (int item = 0; item < dense.batch; ++item) {
#pragma omp parallel for schedule(dynamic) if (slices > 2)
        for (int slice = 0; slice < slices; ++slice) {
            const int first = slice * kSliceInputs;
            sum_slice(buffers.input + item * dense.inputs + first,
                      buffers.weights + first * dense.outputs,
                      std::min(kSliceInputs, dense.inputs - first), dense.outputs,
                      buffers.workspace + slice * dense.outputs);
        }
        float* output = buffers.output + item * dense.outputs;
        std::copy_n(buffers.bias, dense.outputs, output);
        for (int slice = 0; slice < slices; ++slice) {
            add(output, buffers.workspace + slice * dense.outputs, dense.outputs);
        }
    }
    finish(buffers, 0, dense.output_count());
}

float sum_in_turn(const float* input, const float* weights, int count, int step) {
    float sum = 0;
    for (int i = 0; i < count; ++i) sum += input[i] * weights[i * step];
    return sum;
}

/// `sum(input, weights, output)` leaves out the bias.
template <class Sum>
auto for_each_output(const DenseProblem& dense, Sum sum) {
    return [=](const Buffers& buffers) {
#pragma omp parallel for if (footprint(dense).operations > 8 * kWorthThreads)
        for (int index = 0; index < dense.output_count(); ++index) {
            if (buffers.is_interrupted()) continue;
            const int out = index % dense.outputs;
            buffers.output[index] =
                buffers.bias[out] +
                sum(buffers.input + index / dense.outputs * dense.inputs, buffers.weights, out);
        }
        finish(buffers, 0, dense.output_count());
    };
}

KernelVariants simple_rungs(const DenseProblem& dense) {
    const int n = dense.inputs;
    const int outputs = dense.outputs;
    return {
        {.name = "by output",
         .summary = "Each output along its own row of weights, one product at a time.",
         .run = for_each_output(dense, [n](const float* x, const float* w,
                                           int out) { return sum_in_turn(x, w + out * n, n, 1); }),
         .packing = Packing(RowsByOutput{dense.inputs, dense.outputs})},
        {.name = "transposed",
         .summary = "The same over the transposed matrix: good on a GPU, but here each weight is "
                    "in another cache line.",
         .run =
             for_each_output(dense, [=](const float* x, const float* w,
                                        int out) { return sum_in_turn(x, w + out, n, outputs); })},
        {.name = "reduction",
         .summary = "The lanes of a vector share each row, and are added up at its end.",
         .run = for_each_output(dense, [n](const float* x, const float* w,
                                           int out) { return dot(x, w + out * n, n); }),
         .packing = Packing(RowsByOutput{dense.inputs, dense.outputs})}};
}

}  // namespace

KernelVariants variants_for(const DenseProblem& dense) {
    KernelVariants variants = simple_rungs(dense);
    variants.push_back(
        only("GEMM", "One matrix product for the whole batch.", multiply_all, dense)[0]);
    if (vector_lanes() > 0 && dense.batch >= kFewestItemsForPanels && dense.inputs > 0) {
        variants.push_back(only("panels",
                                "Packs weights into panels that stay in the cache, and finishes "
                                "each result while it is still there.",
                                multiply_in_panels, dense)[0]);
    }
    if (dense.finite_weights && dense.batch <= kLargestSkippingBatch) {
        variants.push_back(
            {.name = "skip zeros",
             .summary = "Reads only the weights of inputs that are not zero.",
             .run = [dense](const Buffers& buffers) { multiply_non_zero(dense, buffers); },
             .workspace_floats = divide_up(dense.inputs, kSliceInputs) * dense.outputs});
    }
    return with_epilogues(variants);
}

KernelVariants backward_variants_for(const DenseProblem& dense) {
    return {{.name = "GEMM",
             .summary = "One product with the transposed weights.",
             .run = [dense](const Buffers& buffers) {
                 matmul(dense.batch, dense.inputs, dense.outputs, {buffers.input, dense.outputs},
                        {buffers.weights, dense.outputs, true}, {buffers.output, dense.inputs});
             }}};
}

}  // namespace convscope::kernels::cpu
