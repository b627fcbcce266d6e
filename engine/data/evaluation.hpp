// Figures for a scored set with labels, defined as in scikit-learn.
#pragma once

#include <functional>

#include "engine/data/scorer.hpp"

namespace convscope {

struct ClassResult {
    int index = 0;
    int count = 0;  ///< Of the inputs with this label.
    int predicted = 0;
    int correct = 0;

    double precision() const { return predicted > 0 ? 1.0 * correct / predicted : 0; }
    double recall() const { return count > 0 ? 1.0 * correct / count : 0; }
};

struct ConfusionCell {
    int label = 0;
    int predicted = 0;
    int count = 0;

    bool operator==(const ConfusionCell&) const = default;
};

struct Evaluation {
    int count = 0;  ///< The number of items that could be read.
    int left_out = 0;
    double top1 = 0;
    double top5 = 0;
    double loss = 0;                       ///< The mean.
    std::vector<ClassResult> classes;      ///< Those that are a label or a prediction, by index.
    std::vector<ConfusionCell> confusion;  ///< The cells that are not zero, row by row.

    /// The cells off the diagonal, the fullest first.
    std::vector<ConfusionCell> most_confused() const;
};

/// `rows` may be those of the first inputs only.
Evaluation evaluation_of(std::span<const ScoreRow> rows, std::span<const int> labels);

/// Runs the whole data set; `progress` is told how many items are done. Throws an InputError if
/// none can be read.
Scores score_all(
    const Model& model, const Dataset& dataset, const ScoreOptions& options,
    const std::function<void(int)>& progress = [](int) {},
    const LeftOut& left_out = [](const std::string&) {});

/// A heading, and a row for each input that was read.
std::string scores_as_csv(const Model& model, const Dataset& dataset,
                          std::span<const ScoreRow> rows);

}  // namespace convscope
