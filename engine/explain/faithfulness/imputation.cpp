// The removed pixels are the unknowns of a sparse, symmetric system, which conjugate gradients
// solve. They start from a pyramid of the known pixels' means, so few steps are needed.
#include "engine/explain/faithfulness/imputation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/common/random.hpp"

namespace convscope {
namespace {

using Plane = std::vector<float>;

/// Gives each unknown value the mean of the smallest aligned block round it that has known ones.
// NOLINTNEXTLINE(misc-no-recursion): each level has half the side.
void fill_from_pyramid(Plane& values, const Plane& known, int width) {
    const int height = static_cast<int>(values.size()) / width;
    if (values.size() == 1) return;
    const int half = (width + 1) / 2;
    Plane sums(std::size_t{1} * half * ((height + 1) / 2));
    Plane counts = sums;
    const auto block = [&](int i) { return i / width / 2 * half + i % width / 2; };
    for (int i = 0; i < std::ssize(values); ++i) {
        sums[block(i)] += known[i] * values[i];
        counts[block(i)] += known[i];
    }
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] /= std::max(counts[i], 1.0F);
    fill_from_pyramid(sums, counts, half);
    for (int i = 0; i < std::ssize(values); ++i)
        values[i] = known[i] > 0 ? values[i] : sums[block(i)];
}

/// Its planes have a border of one zero all round, so that no neighbour needs a check.
class NeighbourSystem {
public:
    NeighbourSystem(const MapLayout& layout, std::span<const int> removed)
        : width_(layout.width),
          pitch_(layout.width + 2),
          known_(layout.plane(), 1.0F),
          unknown_(std::size_t{1} * pitch_ * (layout.height + 2)),
          totals_(unknown_.size()) {
        Plane inside(unknown_.size());
        for (int i = 0; i < layout.plane(); ++i) inside[padded(i)] = 1;
        for (const int pixel : removed) {
            known_[pixel] = 0;
            unknown_[padded(pixel)] = 1;
            totals_[padded(pixel)] = around(inside.data(), padded(pixel));
        }
    }

    void solve(std::span<float> plane) const {
        constexpr float kTolerance = 1e-4F;
        Plane start(plane.begin(), plane.end());
        fill_from_pyramid(start, known_, width_);
        Plane x(unknown_.size());
        for (int i = 0; i < std::ssize(plane); ++i) x[padded(i)] = start[i];
        Plane residual(x.size());
        apply(x, residual);
        Plane direction = residual;
        Plane product(x.size());
        float squares = dot(residual, residual);
        const float enough = squares * kTolerance * kTolerance;
        for (int step = 0; squares > enough && step < 4 * pitch_; ++step) {
            apply(direction, product);
            const float length = squares / dot(direction, product);
            if (!std::isfinite(length)) break;
            for (std::size_t i = 0; i < x.size(); ++i) {
                x[i] -= length * direction[i];
                residual[i] -= length * product[i];
            }
            const float before = std::exchange(squares, dot(residual, residual));
            for (std::size_t i = 0; i < x.size(); ++i)
                direction[i] = residual[i] + squares / before * direction[i];
        }
        for (int i = 0; i < std::ssize(plane); ++i) plane[i] = x[padded(i)];
    }

private:
    int padded(int pixel) const { return (pixel / width_ + 1) * pitch_ + pixel % width_ + 1; }

    float around(const float* x, int i) const {
        return (x[i - 1] + x[i + 1] + x[i - pitch_] + x[i + pitch_]) * (1.0F / 6) +
               (x[i - pitch_ - 1] + x[i - pitch_ + 1] + x[i + pitch_ - 1] + x[i + pitch_ + 1]) *
                   (1.0F / 12);
    }

    /// How far each unknown is from its neighbours' mean, times their total weight.
    void apply(const Plane& x, Plane& result) const {
        const int end = static_cast<int>(x.size()) - pitch_ - 1;
#pragma omp simd
        for (int i = pitch_ + 1; i < end; ++i)
            result[i] = totals_[i] * x[i] - unknown_[i] * around(x.data(), i);
    }

    static float dot(const Plane& a, const Plane& b) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
        return sum;
    }

    int width_;
    int pitch_;
    Plane known_;
    Plane unknown_;
    Plane totals_;  ///< The weights of an unknown's neighbours within the picture.
};

}  // namespace

void impute(std::span<float> values, const MapLayout& layout, std::span<const int> removed,
            float noise) {
    const NeighbourSystem system(layout, removed);
    kernels::Random random{removed.size()};
    for (std::size_t first = 0; first < values.size(); first += layout.plane()) {
        const std::span<float> plane = values.subspan(first, layout.plane());
        system.solve(plane);
        for (const int pixel : removed) {
            plane[pixel] += noise * random.normal();
        }
    }
}

}  // namespace convscope
