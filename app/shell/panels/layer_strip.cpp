#include "app/shell/panels/layer_strip.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "app/widgets/network/layer_cell.hpp"
#include "engine/graph/structure.hpp"
#include "engine/profile/kernel_rows.hpp"

namespace convscope::app {
namespace {

using Cell = ModuleFolds::Cell;

constexpr float kNarrowestCell = 43;
constexpr float kWidestCell = 92;
constexpr float kRoomyCell = 58;
constexpr float kScrolledCell = 70;
constexpr float kFullShapeCell = 78;
constexpr float kBlockGap = 8;
constexpr float kLineHeight = 15;

TensorId first_of(const Cell& cell) {
    return cell.module ? cell.module->first : cell.tensor;
}

/// For each cell, the time of its kernels as a share of the slowest cell's.
std::vector<double> time_shares(const Frame& frame, std::span<const Cell> cells) {
    std::vector<double> shares(cells.size());
    for (const KernelRow& row :
         kernel_rows(frame.scene.snapshot->plan(), frame.document.pass_timer().samples()))
        shares[std::ranges::lower_bound(cells, row.step->output, {}, &Cell::tensor) -
               cells.begin()] += row.share;
    const double slowest = std::ranges::max(shares);
    for (double& share : shares) share /= slowest > 0 ? slowest : 1;
    return shares;
}

/// For each cell, whether a gap comes before it.
std::vector<bool> block_starts(const Graph& graph, const ModuleFolds& folds) {
    std::vector<bool> starts_block(graph.tensors.size() + 1);
    for (const std::vector<TensorId>& block : blocks_of(graph)) starts_block[block.front()] = true;
    const auto set_apart = [&](const ModuleSpan& module) {
        starts_block[module.first] = starts_block[module.last + 1] = true;
    };
    for (const ModuleSpan* module : folds.open_modules()) set_apart(*module);
    std::vector<bool> starts;
    for (const Cell& cell : folds.cells()) {
        if (cell.module) set_apart(*cell.module);
        starts.push_back(!starts.empty() && starts_block[first_of(cell)]);
    }
    return starts;
}

float cell_width_for(const Frame& frame, float room, std::size_t cells) {
    const Ui& ui = frame.ui;
    const float share = std::floor(room / static_cast<float>(cells));
    const bool has_module_paths =
        std::ranges::any_of(frame.scene.graph().tensors,
                            [](const TensorDesc& tensor) { return !tensor.modules.empty(); });
    const float narrowest = ui.px(has_module_paths ? kScrolledCell : kNarrowestCell);
    // A strip that must scroll in any case need not be cramped too.
    if (share < narrowest * 0.75F) return ui.px(has_module_paths ? kWidestCell : kScrolledCell);
    return std::clamp(share, narrowest, ui.px(kWidestCell));
}

/// The end of a path says the most, so its start gives way.
std::string_view end_within(const Ui& ui, std::string_view path, float width) {
    while (ui.text_width(path, Font::Caption) > width && path.find('.') != std::string_view::npos)
        path.remove_prefix(path.find('.') + 1);
    return path;
}

struct Drawn {
    TensorId tensor;
    Rect thumbnail;
    bool is_clicked;
};

Drawn draw_cell(Frame& frame, const Cell& cell, const Rect& place) {
    Ui& ui = frame.ui;
    const TensorId chosen = frame.selection.layer();
    const bool is_chosen = cell.module ? cell.module->contains(chosen) : cell.tensor == chosen;
    const TensorId tensor = is_chosen ? chosen : cell.tensor;
    const Touch touch = ui.row(fmt::format("{}.{}", cell.module ? "module" : "layer", cell.tensor),
                               place, is_chosen);

    Rect rest = place;
    rest.cut_bottom(ui.px(2));
    ui.text(rest.cut_bottom(ui.px(kLineHeight)),
            format_layout(frame.scene.layout(tensor), place.width < ui.px(kFullShapeCell)),
            place.width < ui.px(kRoomyCell) ? Font::Tiny : Font::Small, ui.colours.muted,
            Align::Centre);
    ui.text(rest.cut_bottom(ui.px(kLineHeight)),
            cell.module
                ? fmt::format("{} ›", end_within(ui, cell.module->path, place.width - ui.px(10)))
                : caption_within(frame, tensor, place.width),
            Font::Caption, is_chosen ? ui.colours.accent : ui.colours.text, Align::Centre);
    const Rect thumbnail = fit_map(rest.inset(ui.px(3)), {});
    if (is_chosen) ui.outline(thumbnail, ui.colours.accent, 2, 1);
    if (!cell.module) {
        respond_as_layer(frame, tensor, touch);
        return {tensor, thumbnail, false};
    }
    // The edges of the layers behind it, like a stack of cards.
    for (const float card : {1.0F, 2.0F}) {
        ui.fill({thumbnail.right() + ui.px(4 * card - 1), thumbnail.top + ui.px(3 * card), ui.px(2),
                 thumbnail.height - ui.px(6 * card)},
                ui.colours.faint, 1);
    }
    if (touch.hovered)
        ui.tooltip(fmt::format("{} · {} layers", cell.module->path, cell.module->size()),
                   "Click to unfold it.");
    return {tensor, thumbnail, touch.clicked};
}

/// Names each unfolded module above its cells. Returns the one that was clicked, if any.
const ModuleSpan* draw_open_modules(Ui& ui, const Rect& row, const Rect& visible,
                                    const ModuleFolds& folds, std::span<const Rect> places) {
    const auto place_of = [&](TensorId tensor) {
        const std::vector<Cell>& cells = folds.cells();
        return places[std::ranges::lower_bound(cells, tensor, {}, &Cell::tensor) - cells.begin()];
    };
    const ModuleSpan* clicked = nullptr;
    // A name stays in sight for as long as its module does, after those of the modules around it.
    float taken = visible.left;
    for (const ModuleSpan* module : folds.open_modules()) {
        const float left = std::max(place_of(module->first).left, taken);
        const float room = place_of(module->last).right() - left;
        if (room < ui.px(30) || left > visible.right()) continue;
        const std::string name =
            fmt::format("‹ {}", end_within(ui, module->path, room - ui.px(20)));
        const Rect label{left, row.top,
                         std::min(ui.text_width(name, Font::Caption) + ui.px(8), room), row.height};
        const Touch touch =
            ui.row(fmt::format("fold.{}.{}", module->first, module->last), label, false);
        ui.text(label, name, Font::Caption, touch.hovered ? ui.colours.text : ui.colours.muted,
                Align::Centre);
        if (touch.hovered) ui.tooltip(module->path, "Click to fold it.");
        if (touch.clicked) clicked = module;
        taken = label.right() + ui.px(4);
    }
    return clicked;
}

/// A line over each block, in the colour of the kind of layer that it starts with.
void draw_brackets(Frame& frame, std::span<const Cell> cells, std::span<const Rect> places,
                   const Rect& visible) {
    Ui& ui = frame.ui;
    for (std::size_t first = 0, last = 0; first < cells.size(); first = ++last) {
        while (last + 1 < cells.size() && places[last + 1].left == places[last].right()) ++last;
        const Rect bracket{places[first].left + ui.px(3), places[first].top - ui.px(5),
                           places[last].right() - places[first].left - ui.px(6), ui.px(2)};
        if (bracket.overlaps(visible))
            ui.fill(bracket, ui.colours.of_layer(frame.scene.graph(), first_of(cells[first])), 1);
    }
}

void draw_time_bar(Ui& ui, const Rect& place, double share) {
    const float length = std::round(static_cast<float>(share) * (place.width - ui.px(6)));
    if (length >= 1)
        ui.fill({place.left + ui.px(3), place.bottom() + ui.px(1), length, ui.px(3)},
                ui.colours.muted, 1);
}

void scroll_to(const Rect& cell, const Rect& area) {
    const float margin = cell.width / 2;
    const float past_right = std::max(cell.right() + margin - area.right(), 0.0F);
    const float past_left = std::min(cell.left - margin - area.left, 0.0F);
    ImGui::SetScrollX(ImGui::GetScrollX() + past_right + past_left);
}

/// Returns the folded module that was clicked, if any.
const ModuleSpan* draw_cells(Frame& frame, std::span<const Cell> cells,
                             std::span<const Rect> places, const Rect& visible) {
    const ModuleSpan* clicked = nullptr;
    std::vector<Drawn> drawn;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (!places[i].overlaps(visible)) continue;
        if (drawn.emplace_back(draw_cell(frame, cells[i], places[i])).is_clicked)
            clicked = cells[i].module;
    }
    // One after another, they need only one change of shader.
    for (const Drawn& each : drawn) frame.maps.thumbnail(frame.ui, each.tensor, each.thumbnail);
    return clicked;
}

}  // namespace

void LayerStrip::draw(Frame& frame, Rect area, ModuleFolds& folds, bool shows_timings) {
    Ui& ui = frame.ui;
    area = area.inset(-ui.px(5));
    area.height += ui.px(3);
    const TensorId chosen = frame.selection.layer();
    const bool has_moved = std::exchange(revealed_, chosen) != chosen;
    if (has_moved) folds.reveal(chosen);
    const std::vector<Cell>& cells = folds.cells();
    const std::vector<bool> starts = block_starts(frame.scene.graph(), folds);
    const bool is_tight = area.width < ui.px(kRoomyCell - 8) * static_cast<float>(cells.size());
    const float gap = ui.px(is_tight ? kBlockGap / 2 : kBlockGap);
    const float gaps = gap * static_cast<float>(std::count(starts.begin(), starts.end(), true));
    // In a strip that has been dragged taller, the cells widen for their thumbnails.
    const float cell_width = std::max(cell_width_for(frame, area.width - gaps, cells.size()),
                                      area.height - ui.px(folds.modules().empty() ? 60 : 75));
    const float width = cell_width * static_cast<float>(cells.size()) + gaps;
    const float height = area.height - (width > area.width ? ImGui::GetStyle().ScrollbarSize : 0);

    ui.scrolling("layers", area, {std::max(width, area.width), height}, [&](Rect rest) {
        rest.cut_left(std::max(std::round((area.width - width) / 2), 0.0F));
        const Rect names =
            folds.modules().empty() ? Rect{} : rest.cut_top(ui.px(kModuleRow), ui.px(2));
        rest.cut_top(ui.px(5));
        rest.cut_bottom(ui.px(4));
        std::vector<Rect> places;
        for (std::size_t i = 0; i < cells.size(); ++i) {
            rest.cut_left(starts[i] ? gap : 0);
            places.push_back(rest.cut_left(cell_width));
            if (has_moved && cells[i].tensor == chosen) scroll_to(places.back(), area);
        }
        draw_brackets(frame, cells, places, area);
        if (shows_timings && frame.settings.tints_by_time) {
            const std::vector<double> shares = time_shares(frame, cells);
            for (std::size_t i = 0; i < cells.size(); ++i) draw_time_bar(ui, places[i], shares[i]);
        }
        const ModuleSpan* to_fold = draw_open_modules(ui, names, area, folds, places);
        if (const ModuleSpan* module = draw_cells(frame, cells, places, area))
            folds.fold(*module, false);
        if (to_fold) folds.fold(*to_fold, true);
    });
}

}  // namespace convscope::app
