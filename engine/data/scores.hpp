// What is kept of each input of a data set once it has been run.
#pragma once

#include <memory>
#include <span>

#include "engine/data/features.hpp"

namespace convscope {

struct ScoreRow {
    bool is_read = false;
    int predicted = -1;  ///< -1 if the model gives no classes.
    float confidence = 0;
    // With a label:
    bool is_in_top5 = false;
    float label_confidence = 0;
    float loss = 0;
};

/// The scores so far. The arrays have room for the whole set and are shared with the Scorer, which
/// writes only beyond `done`; so a copy is cheap, and safe to read on another thread.
struct Scores {
    struct Arrays {
        std::vector<ScoreRow> rows;
        Floats features;  ///< [inputs, channels]: each channel's mean. Zero for an unread input.
    };

    std::shared_ptr<const Arrays> arrays;
    int done = 0;
    int left_out = 0;
    std::optional<TensorId> layer;  ///< Of the features, if any are kept.
    std::vector<ChannelUse> channels;

    std::span<const ScoreRow> rows() const {
        return arrays ? std::span(arrays->rows).first(done) : std::span<const ScoreRow>();
    }
    std::span<const float> features_of(int item) const {
        return std::span(arrays->features).subspan(item * channels.size(), channels.size());
    }
    bool is_complete() const { return arrays && done == std::ssize(arrays->rows); }
};

}  // namespace convscope
