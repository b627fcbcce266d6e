// A scrolling grid of a data set's pictures. Only those in sight cost anything.
#pragma once

#include "app/widgets/network/frame.hpp"

namespace convscope::app {

struct GridPicture {
    const Path* file = nullptr;
    /// Null until it has come; with no samples if the file is no picture.
    std::shared_ptr<const Image> image;
    std::string caption;
    std::string aside;  ///< A second, quieter line.
    std::string badge;  ///< A number over the picture's corner.
    bool is_wrong = false;
    std::string tip;
};

/// A click opens the picture. `goes_to_top` is for one frame. Returns the files in sight.
std::vector<Path> draw_picture_grid(Frame& frame, const std::string& id, const Rect& area,
                                    int count, const std::function<GridPicture(int)>& picture_at,
                                    bool goes_to_top);

/// Arrows that step through the methods which explain a class, with the present one's name between
/// them. From the left of `row`.
void draw_method_stepper(Frame& frame, const std::string& id, Rect& row);

}  // namespace convscope::app
