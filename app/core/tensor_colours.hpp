#pragma once

#include "app/core/document/scene.hpp"
#include "app/core/settings.hpp"
#include "engine/render/colour_maps.hpp"

namespace convscope::app {

/// The scales of one tensor: from zero up if it cannot be negative, otherwise even about zero.
class TensorColours {
public:
    TensorColours(const Scene& scene, TensorId tensor, const ViewSettings& settings);

    /// Over a dimmed picture the strong values must be the bright ones, in either theme.
    static TensorColours for_overlay(const Scene& scene, TensorId tensor, ViewSettings settings) {
        settings.theme = Theme::Dark;
        return {scene, tensor, settings};
    }

    ColourScale whole_layer() const { return ColourScale::spanning(map_, layer_peak_); }
    /// The channel's own range or the layer's, as the settings say. Units share the layer's.
    ColourScale of_channel(int channel) const;

private:
    std::span<const ChannelStatistics> statistics_;
    ColourMap map_;
    bool is_per_channel_;
    float layer_peak_ = 0;
};

}  // namespace convscope::app
