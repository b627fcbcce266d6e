#include "app/views/data/feature_scatter.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

namespace convscope::app {
namespace {

constexpr std::size_t kMostInLegend = 10;

/// Beyond ten classes, the hues go round by the golden angle.
Colour colour_of_class(std::size_t slot) {
    constexpr std::array<Colour, kMostInLegend> kHues{
        IM_COL32(72, 140, 230, 255),  IM_COL32(240, 150, 40, 255),  IM_COL32(40, 180, 130, 255),
        IM_COL32(228, 80, 90, 255),   IM_COL32(165, 120, 235, 255), IM_COL32(165, 115, 80, 255),
        IM_COL32(235, 130, 200, 255), IM_COL32(140, 148, 160, 255), IM_COL32(195, 195, 50, 255),
        IM_COL32(70, 205, 230, 255)};
    if (slot < kHues.size()) return kHues[slot];
    return ImColor::HSV(std::fmod(0.618034F * static_cast<float>(slot), 1.0F), 0.65F, 0.88F);
}

/// The label, or else the prediction.
int class_of(const DataPanel& panel, int item) {
    if (!panel.dataset.labels.empty()) return panel.dataset.labels[item];
    const std::span<const ScoreRow> rows = panel.listing->scores.rows();
    return item < std::ssize(rows) ? rows[item].predicted : -1;
}

std::vector<Point> places_within(const FeatureMap& map, Point size, float margin) {
    Point low{INFINITY, INFINITY};
    Point high{-INFINITY, -INFINITY};
    for (const auto& [x, y] : map.places) {
        low = {std::fmin(low.x, x), std::fmin(low.y, y)};
        high = {std::fmax(high.x, x), std::fmax(high.y, y)};
    }
    const auto along = [=](float value, float from, float to, float length) {
        return margin + (length - 2 * margin) *
                            (from != to ? (value - from) / (to - from) : 0.5F + 0 * value);
    };
    std::vector<Point> places;
    places.reserve(map.places.size());
    for (const auto& [x, y] : map.places)
        places.push_back({along(x, low.x, high.x, size.x), along(y, high.y, low.y, size.y)});
    return places;
}

void blend(std::uint8_t* pixel, Colour colour, float opacity) {
    for (int c = 0; c < 3; ++c)
        pixel[c] = std::lround(std::lerp(static_cast<float>(pixel[c]),
                                         static_cast<float>(colour >> (8 * c) & 0xFF), opacity));
}

void paint_dot(Image& image, Point centre, float radius, Colour colour, float opacity) {
    if (std::isnan(centre.x + centre.y)) return;
    const auto span = [=](float middle, int size) {
        return std::pair(std::max(static_cast<int>(middle - radius - 1), 0),
                         std::min(static_cast<int>(middle + radius + 1), size - 1));
    };
    const auto [top, bottom] = span(centre.y, image.height);
    const auto [left, right] = span(centre.x, image.width);
    for (int y = top; y <= bottom; ++y) {
        for (int x = left; x <= right; ++x) {
            const Point off =
                Point{static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F} - centre;
            const float cover =
                std::min(radius + 0.5F - std::sqrt(off.x * off.x + off.y * off.y), 1.0F);
            if (cover > 0) blend(image.at(x, y), colour, cover * opacity);
        }
    }
}

/// By the even-odd rule.
bool encloses(std::span<const Point> outline, Point point) {
    bool is_inside = false;
    for (std::size_t i = 0; i < outline.size(); ++i) {
        const Point from = outline[i];
        const Point to = outline[(i + 1) % outline.size()];
        if ((from.y > point.y) != (to.y > point.y))
            is_inside = is_inside !=
                        (point.x < std::lerp(from.x, to.x, (point.y - from.y) / (to.y - from.y)));
    }
    return is_inside;
}

void draw_class_legend(const DataPanel& panel, Rect row, std::span<const int> classes) {
    Ui& ui = panel.frame.ui;
    if (classes.empty() || classes[0] < 0) return;
    const bool has_labels = !panel.dataset.labels.empty();
    if (classes.size() > kMostInLegend) {
        ui.text(row,
                fmt::format("Coloured by {}: {} classes", has_labels ? "label" : "prediction",
                            classes.size()),
                Font::Small, ui.colours.muted);
        return;
    }
    const float most = std::floor(row.width / static_cast<float>(classes.size()));
    for (std::size_t slot = 0; slot < classes.size(); ++slot) {
        const std::string name = panel.name_of(classes[slot]);
        Rect entry = row.cut_left(std::min(ui.text_width(name, Font::Small) + ui.px(22), most));
        const Touch touch = ui.area(fmt::format("data.legend.{}", classes[slot]), entry);
        ui.dot(entry.cut_left(ui.px(10), ui.px(2)).centre(), 4, colour_of_class(slot));
        ui.text(entry, name, Font::Small, touch.hovered ? ui.colours.text : ui.colours.muted);
        if (touch.hovered) ui.tooltip({}, has_labels ? name : "Predicted as " + name);
        const std::optional<int> index = classes[slot];
        if (touch.clicked)
            panel.choose(has_labels ? index : std::nullopt, has_labels ? std::nullopt : index);
    }
}

}  // namespace

void FeatureScatter::redraw(const DataPanel& panel, const Rect& canvas,
                            const std::shared_ptr<const FeatureMap>& map) {
    const Ui& ui = panel.frame.ui;
    const std::tuple look(canvas.width, canvas.height, panel.frame.settings.theme);
    if (drawn_ && drawn_->map == map && drawn_->listing == panel.listing && drawn_->look == look)
        return;
    Drawn drawn{map, panel.listing, look,
                places_within(*map, {canvas.width, canvas.height}, ui.px(10))};
    const auto count = static_cast<int>(drawn.places.size());
    std::set<int> classes;
    for (int item = 0; item < count; ++item) classes.insert(class_of(panel, item));
    drawn.classes.assign(classes.begin(), classes.end());

    Image& image = drawn.image =
        Image::black(static_cast<int>(canvas.width), static_cast<int>(canvas.height), 3);
    std::array<std::uint8_t, 3> ground{};
    blend(ground.data(), ui.colours.panel, 1);
    blend(ground.data(), ui.colours.control, 0.6F);
    for (std::size_t i = 0; i < image.samples.size(); ++i) image.samples[i] = ground[i % 3];
    const float radius =
        ui.px(100) / 100 * std::clamp(80 / std::sqrt(static_cast<float>(count)), 1.0F, 4.5F);
    if (std::ssize(panel.listing->items) < count) {
        for (const Point place : drawn.places) paint_dot(image, place, radius, ui.colours.line, 1);
    }
    // In a scattered order, so that the last class does not cover the others.
    const std::vector<int>& items = panel.listing->items;
    for (std::size_t i = 0; i < items.size(); ++i) {
        const int item = items[i * 2'147'483'647 % items.size()];
        if (item >= count) continue;
        const auto slot =
            std::ranges::lower_bound(drawn.classes, class_of(panel, item)) - drawn.classes.begin();
        paint_dot(image, drawn.places[item], radius, colour_of_class(slot), 0.85F);
    }
    drawn_ = std::make_shared<Drawn>(std::move(drawn));
}

void FeatureScatter::respond(const DataPanel& panel, const Rect& canvas) {
    Ui& ui = panel.frame.ui;
    const Touch touch = ui.area("data.map", canvas);
    const Point cursor = from_imgui(ImGui::GetMousePos());
    const std::vector<Point>& places = drawn_->places;
    if (ImGui::IsItemActive()) {
        const Point step = lasso_.empty() ? Point{INFINITY, 0} : cursor - lasso_.back();
        if (std::hypot(step.x, step.y) > ui.px(4)) lasso_.push_back(cursor);
        ui.polyline(lasso_, ui.colours.text, 1.5F);
        ui.line(cursor, lasso_.front(), with_opacity(ui.colours.text, 0.4F));
        return;
    }
    if (const std::vector<Point> outline = std::exchange(lasso_, {}); outline.size() >= 3) {
        std::vector<bool> inside(places.size());
        for (std::size_t item = 0; item < places.size(); ++item)
            inside[item] = encloses(outline, canvas.origin() + places[item]);
        panel.filter.lassoed = std::make_shared<std::vector<bool>>(std::move(inside));
        return;
    }
    if (!touch.hovered) return;
    std::optional<int> nearest;
    float least = ui.px(8) * ui.px(8);
    for (int item = 0; item < std::ssize(places); ++item) {
        const Point off = canvas.origin() + places[item] - cursor;
        if (!(off.x * off.x + off.y * off.y < least)) continue;
        least = off.x * off.x + off.y * off.y;
        nearest = item;
    }
    if (!nearest) {
        if (touch.clicked) panel.filter.lassoed.reset();
        return;
    }
    const Path& file = panel.dataset.files[*nearest];
    ui.dot(canvas.origin() + places[*nearest], 4, ui.colours.text);
    const int index = class_of(panel, *nearest);
    ui.tooltip(file.filename().native(), index < 0 ? "" : panel.name_of(index));
    if (touch.clicked) panel.frame.document.open({&file, 1});
}

void FeatureScatter::draw(const DataPanel& panel, Rect area,
                          const std::shared_ptr<const FeatureMap>& map) {
    Frame& frame = panel.frame;
    Ui& ui = frame.ui;
    ui.sentence("data.map.summary", area,
                fmt::format("PCA of {}, with {:.0f}% and {:.0f}% of the variance.{}",
                            frame.scene.label(frame.selection.layer()), 100 * map->explained[0],
                            100 * map->explained[1], Ui::advice(" A drag is a lasso.")),
                ui.colours.muted);
    area.cut_top(ui.px(4));
    const Rect legend = area.cut_bottom(ui.px(16), ui.px(4));
    const Rect canvas{area.left, area.top, std::floor(area.width), std::floor(area.height)};
    if (canvas.width < 1 || canvas.height < 1) return;
    redraw(panel, canvas, map);
    draw_class_legend(panel, legend, drawn_->classes);
    const Clip clip(canvas);
    Painter::picture(canvas, frame.textures["data.map"].get(drawn_, {}, Sampling::Sharp,
                                                            [&] { return drawn_->image; }));
    const int open = frame.document.playlist().position();
    const bool is_placed =
        open < std::ssize(drawn_->places) && panel.dataset.files[open] == frame.scene.input;
    if (const Point at = is_placed ? canvas.origin() + drawn_->places[open] : Point{NAN, NAN};
        !std::isnan(at.x))
        ui.outline(Rect{at.x, at.y, 0, 0}.inset(-ui.px(6)), ui.colours.text, 2, 8);
    respond(panel, canvas);
}

}  // namespace convscope::app
