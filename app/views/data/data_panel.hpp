#pragma once

#include "app/views/data/listing.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// What each part of the Data view is given to draw itself.
struct DataPanel {
    Frame& frame;
    const Dataset& dataset;
    const std::shared_ptr<const Listing>& listing;
    DataFilter& filter;

    std::string name_of(int index) const { return dataset.class_name(frame.scene.model(), index); }

    /// Filters by a row, a column or a cell. The same choice again lifts the filter.
    void choose(std::optional<int> label, std::optional<int> predicted) const {
        const bool is_again = filter.label == label && filter.predicted == predicted;
        filter.label = is_again ? std::nullopt : label;
        filter.predicted = is_again ? std::nullopt : predicted;
        if (label && predicted) filter.answers = Answers::All;
    }
};

}  // namespace convscope::app
