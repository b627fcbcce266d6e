#include "engine/base/principal_axes.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/base/tensor.hpp"

namespace convscope::pca {
namespace {

/// Gram-Schmidt. A vector that lies within the span of the earlier ones becomes zero.
void orthonormalise(Vectors& axes) {
    for (std::size_t k = 0; k < axes.size(); ++k) {
        Vector& axis = axes[k];
        const float before = std::sqrt(dot_product(axis, axis));
        // One pass leaves too much of a far longer vector.
        for (std::size_t j = 0; j < 2 * k; ++j)
            add_scaled(axis, -dot_product(axis, axes[j % k]), axes[j % k]);
        const float length = std::sqrt(dot_product(axis, axis));
        for (float& value : axis) value = length > 1e-6F * before ? value / length : 0;
    }
}

/// Subspace iteration: axes = orthonormalise(rows^T rows axes), from a random start.
Vectors leading_axes(const Vectors& rows, std::size_t count, int steps,
                     const std::function<bool()>& interrupt) {
    std::minstd_rand random;  // NOLINT(*-msc32-c,*-msc51-cpp,*-seed): the map must not change
    std::normal_distribution<float> normal;
    Vectors axes(count, Vector(rows[0].size()));
    for (Vector& axis : axes) std::ranges::generate(axis, [&] { return normal(random); });
    for (int step = 0; step < steps && !(interrupt && interrupt()); ++step) {
        Vectors next(count, Vector(rows[0].size()));
        for (const Vector& row : rows) {
            for (std::size_t k = 0; k < count; ++k)
                add_scaled(next[k], dot_product(row, axes[k]), row);
        }
        axes = std::move(next);
        orthonormalise(axes);
    }
    return axes;
}

}  // namespace

float dot_product(std::span<const float> one, std::span<const float> other) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < one.size(); ++i) sum += one[i] * other[i];
    return sum;
}

void add_scaled(Vector& sum, float factor, std::span<const float> values) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * values[i];
}

Vector centre(Vectors& rows) {
    Vector mean(rows[0].size());
    for (const Vector& row : rows) add_scaled(mean, 1 / static_cast<float>(rows.size()), row);
    float largest = 0;
    for (Vector& row : rows) {
        add_scaled(row, -1, mean);
        largest = std::max(largest, largest_finite_magnitude(row));
    }
    for (Vector& row : rows) {
        for (float& value : row) value = largest > 0 ? value / largest : 0;
    }
    return mean;
}

// Eight axes settle in few steps on a space that holds the first few, and within that space a step
// costs little.
Vectors principal_axes(const Vectors& rows, int count, const std::function<bool()>& interrupt) {
    const Vectors space = leading_axes(rows, 8, 24, interrupt);
    Vectors within(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        for (const Vector& axis : space) within[i].push_back(dot_product(rows[i], axis));
    }
    Vectors axes;
    for (const Vector& mix : leading_axes(within, count, 400, interrupt)) {
        Vector& axis = axes.emplace_back(rows[0].size());
        for (std::size_t k = 0; k < space.size(); ++k) add_scaled(axis, mix[k], space[k]);
        if (std::ranges::max(axis, {}, [](float value) { return std::abs(value); }) < 0)
            std::ranges::transform(axis, axis.begin(), std::negate{});
    }
    return axes;
}

}  // namespace convscope::pca
