#include "app/core/tensor_colours.hpp"

#include <algorithm>

namespace convscope::app {
namespace {

float peak_of(const ChannelStatistics& channel) {
    return std::max(-channel.min, channel.max);
}

}  // namespace

TensorColours::TensorColours(const Scene& scene, TensorId tensor, const ViewSettings& settings)
    : statistics_(scene.snapshot->statistics(tensor)),
      map_(sequential_map(static_cast<ColourMap>(settings.palette), settings.theme)),
      is_per_channel_(settings.range == RangeScope::Channel && !scene.layout(tensor).is_vector()) {
    const TensorStatistics& whole = scene.snapshot->summary(tensor);
    layer_peak_ = std::max(-whole.low, whole.high);
    if (tensor == Graph::kInput ? whole.low < 0 : scene.graph().tensors[tensor].is_signed) {
        map_ = diverging_map(settings.theme);
    }
}

ColourScale TensorColours::of_channel(int channel) const {
    return ColourScale::spanning(map_,
                                 is_per_channel_ ? peak_of(statistics_[channel]) : layer_peak_);
}

}  // namespace convscope::app
