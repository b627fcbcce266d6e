#include "app/shell/panels/layer_strip.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/widgets/network/layer_cell.hpp"
#include "engine/graph/structure.hpp"
#include "engine/profile/kernel_rows.hpp"

namespace convscope::app {
namespace {

constexpr float kNarrowestCell = 50;
constexpr float kWidestCell = 92;
constexpr float kRoomyCell = 58;
constexpr float kScrolledCell = 70;
constexpr float kFullShapeCell = 78;
constexpr float kBlockGap = 8;
constexpr float kLineHeight = 15;

/// For each tensor, its kernel's time as a share of the slowest kernel's.
std::vector<float> heat_of_tensors(const Frame& frame, bool shows_timings) {
    std::vector<float> heat(frame.scene.graph().tensors.size());
    if (!frame.settings.tints_by_time || !shows_timings) return heat;
    const std::vector<KernelRow> rows =
        kernel_rows(frame.scene.snapshot->plan(), frame.document.pass_timer().samples());
    const auto slowest = std::ranges::max_element(rows, {}, &KernelRow::share);
    for (const KernelRow& row : rows)
        heat[row.step->output] = static_cast<float>(row.share / slowest->share);
    return heat;
}

/// Returns the place of its thumbnail.
Rect draw_cell(Frame& frame, TensorId tensor, const Rect& cell, float heat) {
    Ui& ui = frame.ui;
    const bool is_chosen = tensor == frame.selection.layer();
    if (heat > 0 && !is_chosen)
        ui.fill(cell, with_opacity(ui.colours.error, 0.3F * heat), kRounding);
    const Touch touch = ui.row(fmt::format("layer.{}", tensor), cell, is_chosen);
    const MapLayout layout = frame.scene.layout(tensor);

    Rect rest = cell;
    rest.cut_bottom(ui.px(2));
    ui.text(rest.cut_bottom(ui.px(kLineHeight)),
            format_layout(layout, cell.width < ui.px(kFullShapeCell)),
            cell.width < ui.px(kRoomyCell) ? Font::Tiny : Font::Small, ui.colours.muted,
            Align::Centre);
    ui.text(rest.cut_bottom(ui.px(kLineHeight)), caption_within(frame, tensor, cell.width),
            Font::Caption, is_chosen ? ui.colours.accent : ui.colours.text, Align::Centre);
    const Rect thumbnail = fit_map(rest.inset(ui.px(3)), {});

    if (is_chosen) ui.outline(thumbnail, ui.colours.accent, 2, 1);

    respond_as_layer(frame, tensor, touch);
    return thumbnail;
}

void scroll_to(const Rect& cell, const Rect& area) {
    const float margin = cell.width / 2;
    const float past_right = std::max(cell.right() + margin - area.right(), 0.0F);
    const float past_left = std::min(cell.left - margin - area.left, 0.0F);
    ImGui::SetScrollX(ImGui::GetScrollX() + past_right + past_left);
}

}  // namespace

void LayerStrip::draw(Frame& frame, Rect area, bool shows_timings) {
    Ui& ui = frame.ui;
    const Graph& graph = frame.scene.graph();
    area = area.inset(-ui.px(5));
    const std::vector<float> heat = heat_of_tensors(frame, shows_timings);
    const auto blocks = blocks_of(graph);
    const float gaps = ui.px(kBlockGap) * static_cast<float>(blocks.size() - 1);
    const float share = std::floor((area.width - gaps) / graph.tensor_count());
    // A strip that must scroll in any case need not be cramped too.
    const bool is_far_too_long = share < ui.px(kNarrowestCell) * 0.75F;
    const bool has_module_paths = std::ranges::any_of(
        graph.tensors, [](const TensorDesc& tensor) { return !tensor.modules.empty(); });
    const float cell_width = is_far_too_long
                                 ? ui.px(has_module_paths ? kWidestCell : kScrolledCell)
                                 : std::clamp(share, ui.px(kNarrowestCell), ui.px(kWidestCell));
    const float width = cell_width * graph.tensor_count() + gaps;
    const float height = area.height - (width > area.width ? ImGui::GetStyle().ScrollbarSize : 0);

    ui.scrolling("layers", area, {std::max(width, area.width), height}, [&](Rect rest) {
        rest.cut_left(std::max(std::round((area.width - width) / 2), 0.0F));
        std::vector<std::pair<TensorId, Rect>> thumbnails;
        for (const std::vector<TensorId>& block : blocks) {
            Rect cells =
                rest.cut_left(cell_width * static_cast<float>(block.size()), ui.px(kBlockGap));
            Rect bracket = cells.cut_top(ui.px(2), ui.px(3));
            bracket.cut_left(ui.px(3));
            bracket.cut_right(ui.px(3));
            ui.fill(bracket, ui.colours.of_layer(graph, block.front()), 1);
            for (const TensorId tensor : block) {
                const Rect cell = cells.cut_left(cell_width);
                if (cell.overlaps(area))
                    thumbnails.emplace_back(tensor, draw_cell(frame, tensor, cell, heat[tensor]));
                if (tensor == frame.selection.layer() && tensor != revealed_) {
                    revealed_ = tensor;
                    scroll_to(cell, area);
                }
            }
        }
        // One after another, they need only one change of shader.
        for (const auto& [tensor, place] : thumbnails) frame.maps.thumbnail(ui, tensor, place);
    });
}

}  // namespace convscope::app
