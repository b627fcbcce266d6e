#include "app/views/connections/link_drawing.hpp"

#include <cmath>

#include "app/core/format.hpp"
#include "app/widgets/number_grid.hpp"

namespace convscope::app {
namespace {

constexpr int kMostNearLines = 400;

Rect around(const Rect& one, const Rect& other) {
    const float left = std::min(one.left, other.left);
    const float top = std::min(one.top, other.top);
    return {left, top, std::max(one.right(), other.right()) - left,
            std::max(one.bottom(), other.bottom()) - top};
}

const PlacedColumn& column_of(const NetworkLayout& network, const Unit& unit) {
    return network.columns[network.index_of(unit.tensor).value()];
}

/// The largest finite size among the links into each tensor.
std::map<TensorId, float> peaks_of(std::span<const Link> links, LinkMeasure measure) {
    std::map<TensorId, float> peaks;
    for (const Link& link : links) {
        float& peak = peaks[link.to.tensor];
        if (std::isfinite(link.measured(measure)))
            peak = std::max(peak, std::abs(link.measured(measure)));
    }
    return peaks;
}

/// None if an end is out of sight. A link meets a map at its value, and a unit at its side.
std::optional<LinkLine> line_of(const NetworkLayout& network, const Link& link, float value,
                                float peak) {
    const PlacedColumn& source = column_of(network, link.from);
    const PlacedColumn& target = column_of(network, link.to);
    const std::optional<Rect> from = source.cell(link.from);
    const std::optional<Rect> to = target.cell(link.to);
    if (!from || !to) return std::nullopt;
    return LinkLine{
        {source.layout.is_vector() ? from->right() : from->centre().x, from->centre().y},
        {target.layout.is_vector() ? to->left : to->centre().x, to->centre().y},
        link.kind == Link::Kind::Plain ? link.weight : value / (peak > 0 ? peak : 1),
        link.kind};
}

void add_nearest(LinkPicture& picture, const NetworkLayout& network, std::span<const Link> links,
                 LinkMeasure measure) {
    const std::map<TensorId, float> peaks = peaks_of(links, measure);
    std::map<std::pair<TensorId, int>, Rect> patches;
    for (const Link& link : links) {
        const bool has_weight = link.kind != Link::Kind::Plain;
        const float peak = peaks.at(link.to.tensor);
        picture.count += has_weight ? 1 : 0;
        if (has_weight) picture.peak = peak;
        std::optional<LinkLine> line = line_of(network, link, link.measured(measure), peak);
        if (!line) continue;
        const PlacedColumn& source = column_of(network, link.from);
        if (!source.layout.is_vector() && source.tensor != Graph::kInput) {
            const Rect cell = source.cell(link.from).value();
            Rect& patch =
                patches.try_emplace({source.tensor, link.from.channel}, cell).first->second;
            patch = around(patch, cell);
        }
        // Many links that carry nothing would add up to a fog.
        const bool is_idle = has_weight && line->share == 0 && peak > 0;
        if (is_idle || picture.drawn == kMostNearLines) continue;
        picture.drawn += has_weight ? 1 : 0;
        line->is_near = true;
        picture.lines.push_back(*line);
    }
    for (const auto& [map, patch] : patches) picture.patches.push_back(patch);
}

void add_farther(LinkPicture& picture, const NetworkLayout& network, std::span<const Link> links,
                 LinkMeasure measure) {
    const std::map<TensorId, float> peaks = peaks_of(links, measure);
    std::set<std::tuple<TensorId, int, int>> marked;
    for (const Link& link : links) {
        const std::optional<LinkLine> line =
            line_of(network, link, link.measured(measure), peaks.at(link.to.tensor));
        if (!line) continue;
        picture.lines.push_back(*line);
        if (!column_of(network, link.to).layout.is_vector() &&
            marked.emplace(link.to.tensor, link.to.channel, link.to.position).second)
            picture.waypoints.push_back(line->to);
    }
}

Colour link_colour(const Ui& ui, float share) {
    if (!std::isfinite(share)) return with_opacity(to_colour(kNonFiniteColour), 0.6F);
    if (share == 0) return with_opacity(ui.colours.muted, 0.1F);
    return with_opacity(share < 0 ? ui.colours.conv : ui.colours.dense,
                        0.05F + 0.95F * std::pow(std::min(std::abs(share), 1.0F), 0.7F));
}

void draw_dashes(const Ui& ui, const LinkLine& line, Colour colour, float points) {
    const Point way = line.to - line.from;
    const int dashes = std::max(static_cast<int>(std::hypot(way.x, way.y) / ui.px(8)), 1);
    for (int i = 0; i < dashes; ++i)
        ui.polyline(std::array{line.from + way * (1.0F * i / dashes),
                               line.from + way * ((i + 0.6F) / dashes)},
                    colour, points);
}

void draw_link_line(const Ui& ui, const LinkLine& line) {
    if (line.kind == Link::Kind::Plain) {
        const float opacity = line.is_near ? 0.9F : 0.45F;
        return ui.bend(line.from, line.to,
                       with_opacity(ui.colours.text, line.share == 0 ? 0.2F : opacity));
    }
    const float size = std::isfinite(line.share) ? std::abs(line.share) : 0;
    const float points = 1 + size * size * (line.is_near ? 1.2F : 0.7F);
    if (line.kind == Link::Kind::Skip)
        return draw_dashes(ui, line, link_colour(ui, line.share), points + 0.5F);
    ui.bend(line.from, line.to, link_colour(ui, line.share), points);
}

/// It shows on any map, in either theme.
void draw_bright_frame(const Ui& ui, const Rect& rect) {
    ui.outline(rect.inset(-ui.px(1)), IM_COL32(0, 0, 0, 200), 2);
    ui.outline(rect, IM_COL32(120, 225, 255, 255), 2);
}

}  // namespace

LinkPicture picture_links(const NetworkLayout& network, const LinkTrace& trace,
                          LinkMeasure measure) {
    LinkPicture picture;
    add_nearest(picture, network, trace.nearest.all, measure);
    add_farther(picture, network, trace.farther, measure);
    std::ranges::stable_sort(picture.lines, {}, [](const LinkLine& line) {
        return std::isnan(line.share) ? INFINITY : std::abs(line.share);
    });
    picture.focus = column_of(network, trace.unit).cell(trace.unit);

    const PlacedColumn& input = network.columns.front();
    if (input.layout.is_vector() || trace.unit.tensor == Graph::kInput) return picture;
    for (int slot = 0; slot < input.slots(); ++slot) {
        const Cells cells{input.tile(slot), input.layout};
        picture.fields.push_back(around(cells.cell(trace.field.top, trace.field.left),
                                        cells.cell(trace.field.bottom, trace.field.right)));
    }
    return picture;
}

void draw_links(Ui& ui, const LinkPicture& picture) {
    for (const Rect& patch : picture.patches) ui.outline(patch, ui.colours.accent, 1);
    for (const LinkLine& line : picture.lines) draw_link_line(ui, line);
    for (const Point waypoint : picture.waypoints) {
        ui.dot(waypoint, 2.6F, IM_COL32(0, 0, 0, 200));
        ui.dot(waypoint, 1.6F, IM_COL32_WHITE);
    }
    for (const Rect& field : picture.fields) draw_bright_frame(ui, field);
    if (!picture.fields.empty()) ui.mark("connections.field", picture.fields.front());
    if (!picture.focus) return;
    draw_bright_frame(ui, *picture.focus);
    ui.mark("connections.focus", *picture.focus);
}

Rect draw_link_legend(Ui& ui, Rect& row, float peak) {
    constexpr int kBands = 24;
    const Rect before = row;
    ui.text(row.cut_left(ui.px(48), ui.px(6)), peak > 0 ? format_value(-peak) : "negative",
            Font::Tiny, ui.colours.muted, Align::Right);
    for (int band = 0; band < kBands; ++band) {
        const Rect slice = row.cut_left(ui.px(4));
        ui.fill({slice.left, std::round(slice.centre().y) - ui.px(4), slice.width, ui.px(8)},
                link_colour(ui, 2.0F * band / (kBands - 1) - 1));
    }
    row.cut_left(ui.px(6));
    ui.text(row.cut_left(ui.px(48)), peak > 0 ? format_value(peak) : "positive", Font::Tiny,
            ui.colours.muted);
    return {before.left, before.top, row.left - before.left, before.height};
}

}  // namespace convscope::app
