#pragma once

#include "app/views/diff/diff_tasks.hpp"
#include "app/widgets/network/frame.hpp"

namespace convscope::app {

/// One pair of layers on the open input: both maps and their difference, the channels by their
/// change, and both histograms.
class LayerDiff {
public:
    void draw(Frame& frame, Rect area, const std::shared_ptr<const PictureDiff>& picture,
              int layer);
    /// Has the next frame choose the channel that changed most.
    void choose_worst_channel() { chooses_worst_ = true; }

private:
    static constexpr int kBins = 60;

    struct Summary {
        std::shared_ptr<const PictureDiff> picture;
        int layer = 0;
        MapLayout layout;
        Floats change;
        std::array<Floats, 2> maps;  ///< Each model's, as [channel][plane].
        std::vector<int> by_change;
        std::vector<float> distances;  ///< For each channel, the L2 norm of its change.
        std::optional<std::pair<float, float>> range;  ///< Of the other's quantiser.
        float low = 0;
        float high = 0;
        std::array<std::array<int, kBins>, 2> counts{};
    };
    struct Maps {
        std::shared_ptr<const Summary> summary;
        std::tuple<int, Theme, Palette> look;
        std::vector<Picture> pictures;
    };

    static Summary summarise(const std::shared_ptr<const PictureDiff>& picture, int layer);
    void redraw_maps(const Frame& frame, int channel);
    void draw_channels(Frame& frame, Rect row) const;
    void draw_histograms(Ui& ui, Rect area) const;

    std::shared_ptr<const Summary> summary_;
    std::shared_ptr<const Maps> maps_;
    bool chooses_worst_ = false;
};

}  // namespace convscope::app
