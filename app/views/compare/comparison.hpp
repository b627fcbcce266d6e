#pragma once

#include "app/core/document/scene.hpp"
#include "app/core/settings.hpp"
#include "engine/render/pictures.hpp"

namespace convscope::app {

/// One layer of a scene against the scene's other pass.
struct Comparison {
    /// Each input with its map of the channel (or all of a vector), then the difference of the
    /// maps.
    std::vector<Picture> pictures;
    /// Every channel's difference, `sheet_columns` to a row, on one range. Empty for a vector.
    Image sheet;
    int sheet_columns = 1;
    ColourScale scale;
};

/// The scene must have another pass.
Comparison compare_layer(const Scene& scene, TensorId layer, int channel,
                         const ViewSettings& settings, float depth = 0.5F);

}  // namespace convscope::app
