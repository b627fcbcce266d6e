// Which pictures the grid shows, and in what order.
#pragma once

#include <array>

#include "engine/data/evaluation.hpp"

namespace convscope::app {

enum class Answers : std::uint8_t { All, Right, Wrong };
enum class Sorting : std::uint8_t { File, Loss, Confidence, Channel, Nearest };
constexpr std::array<std::string_view, 3> kAnswerNames{"all", "right", "wrong"};
constexpr std::array<std::string_view, 5> kSortingNames{"file", "loss", "confidence", "channel",
                                                        "nearest"};

struct DataFilter {
    std::optional<int> label;
    std::optional<int> predicted;
    Answers answers = Answers::All;
    float least_percent = 0;  ///< Of the confidence.
    float most_percent = 100;
    std::shared_ptr<const std::vector<bool>> lassoed;  ///< For each input.

    bool operator==(const DataFilter&) const = default;
};

struct DataQuery {
    DataFilter filter;
    Sorting sorting = Sorting::File;
    int channel = 0;
    std::vector<float> near;  ///< The features that Nearest goes by.

    bool operator==(const DataQuery&) const = default;
};

struct Listing {
    Scores scores;
    std::vector<int> items;
    std::vector<float> values;  ///< What each input of the set is sorted by; empty for File.
    std::optional<Evaluation> evaluation;
    std::vector<ConfusionCell> most_confused;
    std::vector<ClassResult> worst_classes;  ///< By rising recall.
};

/// `features` may be of fewer inputs than `scores`. An order that needs them leaves out the rest.
Listing list_inputs(const Dataset& dataset, const Scores& scores, const Scores& features,
                    const DataQuery& query);

}  // namespace convscope::app
