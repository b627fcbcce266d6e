#include "engine/data/feature_space.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/base/principal_axes.hpp"

namespace convscope {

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
    pca::Vectors rows;
    for (std::size_t i = 0; i < count; ++i) {
        const std::span<const float> features =
            scores.features_of(usable[i * usable.size() / count]);
        rows.emplace_back(features.begin(), features.end());
    }
    const pca::Vector mean = pca::centre(rows);
    double total = 0;
    for (const pca::Vector& row : rows) total += pca::dot_product(row, row);
    const pca::Vectors axes = pca::principal_axes(rows, 2, interrupt);
    for (const int k : {0, 1}) {
        for (const pca::Vector& row : rows)
            map.explained[k] += total > 0 ? std::pow(pca::dot_product(row, axes[k]), 2) / total : 0;
        const float centre = pca::dot_product(mean, axes[k]);
        for (const int item : usable)
            map.places[item][k] = pca::dot_product(scores.features_of(item), axes[k]) - centre;
    }
    return map;
}

std::vector<float> similarities_to(const Scores& scores, std::span<const float> features) {
    const double own = std::sqrt(pca::dot_product(features, features));
    std::vector<float> cosines(scores.done);
    for (int item = 0; item < scores.done; ++item) {
        const std::span<const float> other = scores.features_of(item);
        const double cosine =
            pca::dot_product(features, other) / (own * std::sqrt(pca::dot_product(other, other)));
        cosines[item] = std::isfinite(cosine) ? static_cast<float>(cosine) : 0;
    }
    return cosines;
}

}  // namespace convscope
