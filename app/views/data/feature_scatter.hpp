#pragma once

#include "app/views/data/data_panel.hpp"
#include "engine/data/feature_space.hpp"

namespace convscope::app {

/// The set as points, coloured by class. A click opens a picture, and a drag is a lasso.
class FeatureScatter {
public:
    void draw(const DataPanel& panel, Rect area, const std::shared_ptr<const FeatureMap>& map);

private:
    /// The points as one picture, since there may be too many to draw in each frame.
    struct Drawn {
        std::shared_ptr<const FeatureMap> map;
        std::shared_ptr<const Listing> listing;
        std::tuple<float, float, Theme> look;
        std::vector<Point> places;  ///< From the canvas's corner.
        std::vector<int> classes;
        Image image;
    };

    void redraw(const DataPanel& panel, const Rect& canvas,
                const std::shared_ptr<const FeatureMap>& map);
    void respond(const DataPanel& panel, const Rect& canvas);

    std::shared_ptr<const Drawn> drawn_;
    std::vector<Point> lasso_;  ///< While it is being drawn.
};

}  // namespace convscope::app
