#include "kernels/common/indexing.hpp"

#include <algorithm>
#include <numeric>

namespace convscope::kernels {

StridedIndex inverse(const StridedIndex& strided) {
    std::vector<int> axes(strided.rank);
    std::iota(axes.begin(), axes.end(), 0);
    std::ranges::stable_sort(axes, std::greater{}, [&](int axis) { return strided.strides[axis]; });
    StridedIndex back;
    for (const int axis : axes) {
        int stride = 1;
        for (int later = axis + 1; later < strided.rank; ++later) stride *= strided.sizes[later];
        back.add_axis(strided.sizes[axis], stride);
    }
    return back;
}

StridedIndex simplified(const StridedIndex& strided) {
    StridedIndex fewest;
    for (int axis = 0; axis < strided.rank; ++axis) {
        const int size = strided.sizes[axis];
        const int stride = strided.strides[axis];
        if (size == 1) continue;
        if (fewest.rank > 0 && fewest.last_stride() == size * stride) {
            fewest.sizes[fewest.rank - 1] *= size;
            fewest.strides[fewest.rank - 1] = stride;
        } else {
            fewest.add_axis(size, stride);
        }
    }
    return fewest;
}

AxisMap transposed(const AxisMap& map) {
    AxisMap back{.input = map.output(),
                 .starts = std::vector<int>(map.input.length + 1),
                 .taps = std::vector<Tap>(map.taps.size())};
    for (const Tap& tap : map.taps) ++back.starts[tap.source + 1];
    std::partial_sum(back.starts.begin(), back.starts.end(), back.starts.begin());
    std::vector<int> next = back.starts;
    for (int output = 0; output < map.outputs(); ++output) {
        for (int i = map.starts[output]; i < map.starts[output + 1]; ++i) {
            back.taps[next[map.taps[i].source]++] = {output, map.taps[i].weight};
        }
    }
    return back;
}

}  // namespace convscope::kernels
