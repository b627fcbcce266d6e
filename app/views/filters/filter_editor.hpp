#pragma once

#include "app/widgets/network/frame.hpp"
#include "app/widgets/number_grid.hpp"
#include "engine/render/filter_pictures.hpp"

namespace convscope::app {

/// One kernel of the chosen filter, whose weights can be typed, painted or replaced.
class FilterEditor {
public:
    /// Stands for red, green and blue together.
    static constexpr int kAllColours = -1;

    /// Which of the filter's kernels. It must be set before `draw`.
    std::optional<int> kernel;

    /// `filters` are the unedited ones. `bar` is for the colour bar.
    void draw(Frame& frame, Rect area, Rect bar, const FilterPictures& filters);
    void stop_typing() { typed_cell_.reset(); }

private:
    struct Subject;

    void draw_kernel_choice(Frame& frame, Rect row, const FilterPictures& filters);
    void draw_tool(Ui& ui, Rect row);
    void draw_cells(Frame& frame, const Cells& cells, const Subject& subject);
    void draw_typed_cell(Frame& frame, const Cells& cells, const Subject& subject);
    static void draw_classics(Frame& frame, Rect& column, const Subject& subject);
    static void draw_bias(Frame& frame, Rect row, const Subject& subject);

    bool paints_ = false;
    float brush_ = 1;
    std::optional<int> typed_cell_;
    bool takes_focus_ = false;
};

}  // namespace convscope::app
