// Principal component analysis.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace convscope::pca {

using Vector = std::vector<float>;
using Vectors = std::vector<Vector>;

float dot_product(std::span<const float> one, std::span<const float> other);
void add_scaled(Vector& sum, float factor, std::span<const float> values);

/// Takes the mean off the rows and returns it. They are also scaled into -1..1, as a step of
/// `principal_axes` raises them to the fourth power, which float32 might not hold.
Vector centre(Vectors& rows);

/// The first `count` principal axes of centred rows, each pointing where its largest loading is
/// positive. Returns early if it is interrupted.
Vectors principal_axes(const Vectors& rows, int count, const std::function<bool()>& interrupt = {});

}  // namespace convscope::pca
