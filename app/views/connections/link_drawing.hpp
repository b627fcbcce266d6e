// The links of the unit in focus, as lines on the picture.
#pragma once

#include "app/views/connections/network_layout.hpp"
#include "engine/arithmetic/link_trace.hpp"

namespace convscope::app {

struct LinkLine {
    Point from;
    Point to;
    float share = 0;  ///< Of the strongest link into the same column, from -1 to 1.
    Link::Kind kind = Link::Kind::Weighted;
    bool is_near = false;
};

/// A LinkTrace in window units.
struct LinkPicture {
    std::vector<LinkLine> lines;  ///< The weakest first, so that the strongest lie on top.
    std::vector<Rect> patches;    ///< What the nearest links cover of each map.
    std::vector<Rect> fields;     ///< The receptive field, on each tile of the input.
    std::vector<Point> waypoints;
    std::optional<Rect> focus;
    // Of the nearest links that have weights:
    int count = 0;
    int drawn = 0;
    float peak = 0;
};

LinkPicture picture_links(const NetworkLayout& network, const LinkTrace& trace,
                          LinkMeasure measure);

void draw_links(Ui& ui, const LinkPicture& picture);
/// The colours of links from `-peak` to `peak`, from the left of `row`. Returns where it went.
Rect draw_link_legend(Ui& ui, Rect& row, float peak);

}  // namespace convscope::app
