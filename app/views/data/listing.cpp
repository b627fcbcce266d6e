#include "app/views/data/listing.hpp"

#include <algorithm>
#include <cmath>

#include "engine/data/feature_space.hpp"

namespace convscope::app {
namespace {

bool passes(const DataFilter& filter, const Dataset& dataset, const ScoreRow& row, int item) {
    const float percent = 100 * row.confidence;
    if (!row.is_read || (filter.predicted && filter.predicted != row.predicted) ||
        (filter.least_percent > 0 && percent < filter.least_percent) ||
        (filter.most_percent < 100 && percent > filter.most_percent) ||
        (filter.lassoed && (item >= std::ssize(*filter.lassoed) || !(*filter.lassoed)[item])))
        return false;
    if (dataset.labels.empty()) return true;
    const int label = dataset.labels[item];
    return filter.label.value_or(label) == label &&
           filter.answers != (label == row.predicted ? Answers::Wrong : Answers::Right);
}

std::vector<float> sort_values(const Scores& scores, const Scores& features,
                               const DataQuery& query) {
    std::vector<float> values;
    if (query.sorting == Sorting::Nearest) {
        if (query.near.size() == features.channels.size())
            values = similarities_to(features, query.near);
    } else if (query.sorting == Sorting::Channel) {
        for (int item = 0; item < features.done && query.channel < std::ssize(features.channels);
             ++item)
            values.push_back(features.features_of(item)[query.channel]);
    } else {
        for (const ScoreRow& row : scores.rows())
            values.push_back(query.sorting == Sorting::Loss ? row.loss : row.confidence);
    }
    return values;
}

}  // namespace

Listing list_inputs(const Dataset& dataset, const Scores& scores, const Scores& features,
                    const DataQuery& query) {
    Listing listing{scores};
    const bool is_sorted = query.sorting != Sorting::File;
    if (is_sorted) listing.values = sort_values(scores, features, query);
    const auto known =
        std::min<std::ptrdiff_t>(scores.done, is_sorted ? std::ssize(listing.values) : scores.done);
    for (int item = 0; item < known; ++item) {
        if (passes(query.filter, dataset, scores.rows()[item], item)) listing.items.push_back(item);
    }
    if (is_sorted) {
        std::ranges::stable_sort(listing.items, std::greater{}, [&](int item) {
            return std::isnan(listing.values[item]) ? INFINITY : listing.values[item];
        });
    }
    if (dataset.labels.empty()) return listing;
    const Evaluation& evaluation =
        listing.evaluation.emplace(evaluation_of(scores.rows(), dataset.labels));
    listing.most_confused = evaluation.most_confused();
    listing.worst_classes = evaluation.classes;
    std::ranges::stable_sort(listing.worst_classes, {}, [](const ClassResult& each) {
        return std::tuple(each.count == 0, each.recall(), -each.count);
    });
    return listing;
}

}  // namespace convscope::app
