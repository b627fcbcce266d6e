// The index arithmetic by which kernels find values within a tensor.
#pragma once

#include <array>
#include <vector>

namespace convscope::kernels {

template <class Integer>
constexpr Integer divide_up(Integer value, Integer divisor) {
    return (value + divisor - 1) / divisor;
}

/// A convolution's or pool's sliding window along one axis. A tap is one position in its kernel.
struct Axis {
    int input = 1;
    int output = 1;
    int kernel = 1;
    int stride = 1;
    int pad = 0;  ///< Before the first value; the padding after it follows from `output`.
    int dilation = 1;

    /// The input position that tap `tap` reads for output `position`. May lie in the padding.
    constexpr int source(int position, int tap) const {
        return position * stride - pad + tap * dilation;
    }
    constexpr bool contains(int position) const { return position >= 0 && position < input; }

    /// The reverse of `source`: the output whose tap `tap` reads `position`, or -1 if none does.
    constexpr int reader(int position, int tap) const {
        const int start = position + pad - tap * dilation;
        return start >= 0 && start % stride == 0 && start / stride < output ? start / stride : -1;
    }
};

/// A tensor as [outer][length][inner]. A row is the `length` values at one outer and inner place.
struct Rows {
    int outer = 1;
    int length = 1;
    int inner = 1;

    constexpr int rows() const { return outer * inner; }
    constexpr int count() const { return rows() * length; }
    constexpr int start(int row) const { return row / inner * length * inner + row % inner; }
    bool operator==(const Rows&) const = default;
};

/// Maps a row-major index over `sizes` to an offset in another tensor: sum(coordinate[i] *
/// strides[i]). A stride of zero broadcasts.
struct StridedIndex {
    static constexpr int kMostAxes = 8;

    int rank = 0;
    std::array<int, kMostAxes> sizes{};
    std::array<int, kMostAxes> strides{};

    constexpr void add_axis(int size, int stride) {
        sizes[rank] = size;
        strides[rank++] = stride;
    }
    constexpr int count() const {
        int product = 1;
        for (int axis = 0; axis < rank; ++axis) product *= sizes[axis];
        return product;
    }
    constexpr int offset(int index) const {
        int sum = 0;
        for (int axis = rank - 1; axis > 0; --axis) {
            sum += index % sizes[axis] * strides[axis];
            index /= sizes[axis];
        }
        return sum + index * strides[0];
    }
    /// The size of the other tensor.
    constexpr int extent() const { return offset(count() - 1) + 1; }
    constexpr int last_size() const { return rank == 0 ? 1 : sizes[rank - 1]; }
    constexpr int last_stride() const { return rank == 0 ? 0 : strides[rank - 1]; }
    bool operator==(const StridedIndex&) const = default;
};

/// The inverse permutation of a StridedIndex that visits each value exactly once.
StridedIndex inverse(const StridedIndex& strided);

/// The same map with the fewest axes: none of size one, and no two that act as one.
StridedIndex simplified(const StridedIndex& strided);

struct Tap {
    int source = 0;
    float weight = 1;
};

/// A sparse matrix that acts along one axis: out[a,j,b] = sum(taps of j) weight * in[a,source,b]
struct AxisMap {
    Rows input;
    std::vector<int> starts{0};  ///< Where each output's taps begin, and where the last ones end.
    std::vector<Tap> taps;

    /// Ends one output: the taps added since the last call belong to it.
    void end_output() { starts.push_back(static_cast<int>(taps.size())); }
    int outputs() const { return static_cast<int>(starts.size()) - 1; }
    Rows output() const { return {input.outer, outputs(), input.inner}; }
};

AxisMap transposed(const AxisMap& map);

}  // namespace convscope::kernels
