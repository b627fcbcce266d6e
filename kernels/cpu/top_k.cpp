#include <algorithm>
#include <vector>

#include "kernels/common/picking.hpp"
#include "kernels/cpu/variants.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

void sort_rows(const TopKProblem& top, const Buffers& buffers) {
    const Rows& rows = top.rows;
#pragma omp parallel for if (rows.rows() > 1 && rows.count() > kWorthThreads)
    for (int row = 0; row < rows.rows(); ++row) {
        std::vector<std::uint64_t> keys(rows.length);
        for (int i = 0; i < rows.length; ++i)
            keys[i] = top_key(buffers.input[rows.start(row) + i * rows.inner], i, top.is_largest);
        std::ranges::partial_sort(keys, keys.begin() + top.k, std::greater{});
        for (int j = 0; j < top.k; ++j)
            buffers.output[top.picked().start(row) + j * rows.inner] = index_in_key(keys[j]);
    }
}

}  // namespace

KernelVariants variants_for(const TopKProblem& top) {
    return only("heap", "Keeps each row's best values in a heap.", sort_rows, top);
}

}  // namespace convscope::kernels::cpu
