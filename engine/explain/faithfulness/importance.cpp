#include "engine/explain/faithfulness/importance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/image/bilinear.hpp"
#include "kernels/common/random.hpp"

namespace convscope {
namespace {

std::vector<double> centred_ranks(const Floats& values) {
    const std::vector<int> order = pixels_by_importance(values);
    const auto count = static_cast<int>(order.size());
    std::vector<double> ranks(count);
    for (int first = 0, end = 0; first < count; first = end) {
        end = first + 1;
        while (end < count && values[order[end]] == values[order[first]]) ++end;
        for (int i = first; i < end; ++i) ranks[order[i]] = (first + end - count) / 2.0;
    }
    return ranks;
}

}  // namespace

Floats importance_of(const ExplainResult& result, const MapLayout& input) {
    Floats importance(input.plane(), 0.0F);
    const Tensor& map = result.map;
    if (const auto* kind = std::get_if<SignedMap>(&result.kind)) {
        for (std::size_t i = 0; i < map.values.size(); ++i)
            importance[i % importance.size()] +=
                kind->is_attribution ? map.values[i] : std::abs(map.values[i]);
        return importance;
    }
    const auto* grid = std::get_if<ScoreGrid>(&result.kind);
    const double down =
        grid ? 1.0 / grid->stride : static_cast<double>(map.shape[0]) / input.height;
    const double across =
        grid ? 1.0 / grid->stride : static_cast<double>(map.shape[1]) / input.width;
    for (int y = 0; y < input.height; ++y) {
        for (int x = 0; x < input.width; ++x) {
            const float value = bilinear_at(map, (y + 0.5) * down - 0.5, (x + 0.5) * across - 0.5);
            importance[y * input.width + x] = grid ? grid->unchanged_score - value : value;
        }
    }
    return importance;
}

Floats random_importance(const MapLayout& input) {
    Floats importance(input.plane());
    kernels::Random random{1};
    for (float& value : importance) value = random.share();
    return importance;
}

Floats edge_importance(const Floats& values, const MapLayout& input) {
    Floats grey(input.plane(), 0.0F);
    for (std::size_t i = 0; i < values.size(); ++i)
        grey[i % grey.size()] += values[i] / input.channels;
    Floats edges(grey.size());
    for (int i = 0; i < input.plane(); ++i) {
        const auto at = [&](int down, int across) {
            return grey[std::clamp(i / input.width + down, 0, input.height - 1) * input.width +
                        std::clamp(i % input.width + across, 0, input.width - 1)];
        };
        const float falling = at(1, 1) - at(-1, -1);
        const float rising = at(-1, 1) - at(1, -1);
        edges[i] = std::hypot(falling + rising + 2 * (at(0, 1) - at(0, -1)),
                              falling - rising + 2 * (at(1, 0) - at(-1, 0)));
    }
    return edges;
}

std::vector<int> pixels_by_importance(const Floats& importance) {
    std::vector<int> order(importance.size());
    std::iota(order.begin(), order.end(), 0);
    kernels::Random random{2};
    for (int i = static_cast<int>(order.size()) - 1; i > 0; --i)
        std::swap(order[i], order[random.below(i + 1)]);
    std::ranges::stable_sort(order, std::greater{}, [&](int pixel) {
        return std::isnan(importance[pixel]) ? -INFINITY : importance[pixel];
    });
    return order;
}

double rank_correlation(const Floats& one, const Floats& other) {
    const std::vector<double> a = centred_ranks(one);
    const std::vector<double> b = centred_ranks(other);
    const auto dot = [](const auto& x, const auto& y) {
        return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
    };
    const double norms = std::sqrt(dot(a, a) * dot(b, b));
    return norms > 0 ? dot(a, b) / norms : 0;
}

}  // namespace convscope
