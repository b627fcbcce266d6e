#include "engine/data/feature_space.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace convscope {
namespace {

using Vector = std::vector<float>;
using Vectors = std::vector<Vector>;

float dot_product(std::span<const float> one, std::span<const float> other) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < one.size(); ++i) sum += one[i] * other[i];
    return sum;
}

void add_scaled(Vector& sum, float factor, std::span<const float> values) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * values[i];
}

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
                     const kernels::Interrupt& interrupt) {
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

/// The first two principal axes of centred rows. Eight axes settle in few steps on a space that
/// holds those two, and within that space a step costs little.
Vectors principal_axes(const Vectors& rows, const kernels::Interrupt& interrupt) {
    const Vectors space = leading_axes(rows, 8, 24, interrupt);
    Vectors within(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        for (const Vector& axis : space) within[i].push_back(dot_product(rows[i], axis));
    }
    Vectors axes;
    for (const Vector& mix : leading_axes(within, 2, 400, interrupt)) {
        Vector& axis = axes.emplace_back(rows[0].size());
        for (std::size_t k = 0; k < space.size(); ++k) add_scaled(axis, mix[k], space[k]);
        if (std::ranges::max(axis, {}, [](float value) { return std::abs(value); }) < 0)
            std::ranges::transform(axis, axis.begin(), std::negate{});
    }
    return axes;
}

}  // namespace

FeatureMap principal_components(const Scores& scores, const kernels::Interrupt& interrupt) {
    constexpr std::size_t kMostValues = 8 << 20;
    const std::size_t width = scores.channels.size();
    FeatureMap map{.places = std::vector(scores.done, std::array{NAN, NAN})};
    std::vector<int> usable;
    for (int item = 0; item < scores.done; ++item) {
        if (scores.rows()[item].is_read && all_finite(scores.features_of(item)))
            usable.push_back(item);
    }
    if (usable.empty() || width == 0) return map;

    const std::size_t count =
        std::min(usable.size(), std::max<std::size_t>(kMostValues / width, 64));
    Vectors rows;
    Vector mean(width);
    for (std::size_t i = 0; i < count; ++i) {
        const std::span<const float> features =
            scores.features_of(usable[i * usable.size() / count]);
        rows.emplace_back(features.begin(), features.end());
        add_scaled(mean, 1 / static_cast<float>(count), features);
    }
    float largest = 0;
    for (Vector& row : rows) {
        add_scaled(row, -1, mean);
        largest = std::max(largest, largest_finite_magnitude(row));
    }
    // A step raises the values to the fourth power, which float32 might not hold.
    double total = 0;
    for (Vector& row : rows) {
        for (float& value : row) value = largest > 0 ? value / largest : 0;
        total += dot_product(row, row);
    }
    const Vectors axes = principal_axes(rows, interrupt);
    for (const int k : {0, 1}) {
        for (const Vector& row : rows)
            map.explained[k] += total > 0 ? std::pow(dot_product(row, axes[k]), 2) / total : 0;
        const float centre = dot_product(mean, axes[k]);
        for (const int item : usable)
            map.places[item][k] = dot_product(scores.features_of(item), axes[k]) - centre;
    }
    return map;
}

std::vector<float> similarities_to(const Scores& scores, std::span<const float> features) {
    const double own = std::sqrt(dot_product(features, features));
    std::vector<float> cosines(scores.done);
    for (int item = 0; item < scores.done; ++item) {
        const std::span<const float> other = scores.features_of(item);
        const double cosine =
            dot_product(features, other) / (own * std::sqrt(dot_product(other, other)));
        cosines[item] = std::isfinite(cosine) ? static_cast<float>(cosine) : 0;
    }
    return cosines;
}

}  // namespace convscope
