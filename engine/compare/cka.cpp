#include "engine/compare/cka.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/pairing/sites.hpp"

namespace convscope {
namespace {

/// X Xᵀ for the centred rows, scaled to a norm of one. CKA is the dot product of two of these.
std::vector<double> unit_gram(FeatureRows rows) {
    const std::size_t count = rows.size();
    for (std::size_t column = 0; column < rows[0].size(); ++column) {
        double sum = 0;
        for (const auto& row : rows) sum += row[column];
        for (auto& row : rows) row[column] -= static_cast<float>(sum / static_cast<double>(count));
    }
    std::vector<double> gram(count * count);
    for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            gram[i * count + j] = gram[j * count + i] =
                std::transform_reduce(rows[i].begin(), rows[i].end(), rows[j].begin(), 0.0);
        }
    }
    const double norm =
        std::sqrt(std::transform_reduce(gram.begin(), gram.end(), gram.begin(), 0.0));
    for (double& value : gram) value = norm > 0 && std::isfinite(norm) ? value / norm : 0;
    return gram;
}

}  // namespace

std::size_t CkaTable::best_column(std::size_t row) const {
    const auto line = std::span(values).subspan(row * columns.size(), columns.size());
    return std::ranges::max_element(line) - line.begin();
}

std::vector<TensorId> layers_for_cka(const Graph& graph, TensorId output) {
    constexpr std::size_t kMost = 48;
    const std::vector<Site> sites = sites_of(graph);
    std::vector<TensorId> all;
    for (const SitePlace::Role role : {SitePlace::Role::Activation, SitePlace::Role::Affine}) {
        for (const Site& site : sites) {
            if (site.place.role == role && site.place.depth > 0 && site.named != output)
                all.push_back(site.named);
        }
        if (!all.empty()) break;
    }
    std::vector<TensorId> layers(std::min(all.size(), kMost));
    for (std::size_t i = 0; i < layers.size(); ++i)
        layers[i] = all[(i + 1) * all.size() / layers.size() - 1];
    layers.push_back(output);
    return layers;
}

std::vector<float> cka_between(const std::vector<FeatureRows>& ours,
                               const std::vector<FeatureRows>& theirs) {
    std::vector<std::vector<double>> columns(theirs.size());
    std::ranges::transform(theirs, columns.begin(), unit_gram);
    std::vector<float> values;
    for (const FeatureRows& layer : ours) {
        const std::vector<double> row = unit_gram(layer);
        for (const std::vector<double>& column : columns)
            values.push_back(static_cast<float>(
                std::transform_reduce(row.begin(), row.end(), column.begin(), 0.0)));
    }
    return values;
}

}  // namespace convscope
