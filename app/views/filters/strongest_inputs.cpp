#include "app/views/filters/strongest_inputs.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/colour_bar.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/number_grid.hpp"

namespace convscope::app {
namespace {

constexpr float kSourceSide = 56;
constexpr float kCardGap = 14;

struct Cards {
    Point kernel;
    Point pitch;
    int columns;
    int rows;
};

Cards cards_with(const Ui& ui, const Rect& area, const MapLayout& shape, float cell_points) {
    const float cell = std::floor(
        std::min({ui.px(shape.is_vector() ? kSourceSide : cell_points), ui.px(210) / shape.width,
                  std::max(area.height, 1.0F) / shape.height}));
    const Point kernel = Point{1.0F * shape.width, 1.0F * shape.height} * std::max(cell, 1.0F);
    const Point least{ui.px(kSourceSide + 4 + kCardGap) + kernel.x,
                      std::max(kernel.y, ui.px(kSourceSide + 16)) + ui.px(kGap)};
    const int columns = std::max(static_cast<int>((area.width + ui.px(kCardGap)) / least.x), 1);
    const int rows = std::max(static_cast<int>((area.height + ui.px(kGap)) / least.y), 1);
    return {kernel,
            {std::floor((area.width + ui.px(kCardGap)) / columns),
             std::floor((area.height + ui.px(kGap)) / rows)},
            columns,
            rows};
}

/// Cells shrink to show more kernels, for as long as they still hold their numbers.
Cards cards_in(const Ui& ui, const Rect& area, const MapLayout& shape) {
    const Cards large = cards_with(ui, area, shape, 35);
    const Cards small = cards_with(ui, area, shape, 27);
    const int count = large.columns * large.rows;
    return count < 6 && small.columns * small.rows > count ? small : large;
}

void draw_source(Frame& frame, Rect place, const Filters& filters, int rank, int channel) {
    Ui& ui = frame.ui;
    const TensorId source = filters.source();
    const MapLayout layout = frame.scene.layout(source);
    const Rect square = place.cut_top(place.width, ui.px(2));
    ui.text(place.cut_top(ui.px(14)),
            fmt::format("{} {}", layout.is_vector() ? "unit" : "ch.", channel), Font::Small,
            ui.colours.muted, Align::Centre);
    if (channel >= layout.channels || !frame.maps.can_draw(source)) return;
    const ChannelTile tile{channel, fit_map(square, layout)};
    frame.maps.channels(ui, source, {&tile, 1});
    draw_values(frame, source, tile, tile.rect);
    const Touch touch = ui.area(fmt::format("strongest.source.{}", rank), tile.rect);
    if (touch.hovered)
        ui.tooltip(fmt::format("{} of {}", channel_title(frame.scene, source, channel),
                               frame.scene.label(source)),
                   "What these weights read. Click to go to it.");
    if (!touch.clicked) return;
    frame.selection.select_layer(source);
    frame.selection.select_channel(channel);
}

}  // namespace

int StrongestInputs::count_for(const Ui& ui, const Rect& area, const Filters& filters) {
    const Cards cards = cards_in(ui, area, filters.shape());
    return std::min(cards.columns * cards.rows, filters.shape().channels);
}

const std::vector<int>& StrongestInputs::ranking(const Frame& frame, const Filters& filters) {
    const std::shared_ptr<const Graph>& graph = frame.scene.model().graph;
    const std::pair place(filters.layer(), frame.selection.channel());
    if (graph_.lock() != graph || ranked_for_ != place)
        ranking_ = filters.strongest_kernels(place.second);
    graph_ = graph;
    ranked_for_ = place;
    return ranking_;
}

std::optional<int> StrongestInputs::draw(Frame& frame, const Rect& area, const Rect& bar,
                                         const Filters& filters) {
    Ui& ui = frame.ui;
    const int channel = frame.selection.channel();
    const MapLayout shape{1, filters.shape().height, filters.shape().width};
    const Cards cards = cards_in(ui, area, shape);
    const auto kernels = std::span(ranking(frame, filters)).first(count_for(ui, area, filters));
    std::vector<double> weights;
    for (const int kernel : kernels) {
        for (int tap = 0; tap < shape.plane(); ++tap)
            weights.push_back(
                filters.value({filters.layer(), channel, kernel * shape.plane() + tap}));
    }
    const ColourScale scale = scale_for(weights, frame.settings.theme);
    draw_colour_bar(ui, bar, scale);
    std::optional<int> clicked;
    for (int rank = 0; rank < std::ssize(kernels); ++rank) {
        const int row = rank / cards.columns;
        Rect card{area.left + rank % cards.columns * cards.pitch.x, area.top + row * cards.pitch.y,
                  cards.pitch.x, cards.pitch.y};
        draw_source(frame, card.cut_left(ui.px(kSourceSide), ui.px(4)), filters, rank,
                    filters.source_channel(channel, kernels[rank]));
        const Cells cells{{card.left, card.top, cards.kernel.x, cards.kernel.y}, shape};
        const auto own = std::span(weights).subspan(static_cast<std::size_t>(rank) * shape.plane(),
                                                    shape.plane());
        draw_numbers(ui, cells, own, scale);
        const Touch touch = ui.area(fmt::format("strongest.{}", rank), cells.rect);
        if (touch.hovered)
            ui.tooltip(fmt::format("{:.6g}", own[cells.under_cursor()]),
                       "Click to edit these weights.");
        if (touch.clicked) clicked = kernels[rank];
    }
    return clicked;
}

}  // namespace convscope::app
