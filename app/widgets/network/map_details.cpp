#include "app/widgets/network/map_details.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/core/tensor_colours.hpp"
#include "app/widgets/number_grid.hpp"
#include "app/widgets/table.hpp"
#include "engine/graph/description.hpp"

namespace convscope::app {
namespace {

constexpr float kNumbersFadeIn = 34;
constexpr float kNumbersClear = 42;
// Over a smaller map, the cursor means the channel as a whole.
constexpr float kSmallestExactMap = 120;

Floats values_of(const Frame& frame, TensorId tensor, int channel) {
    const Scene& scene = frame.scene;
    if (scene.layout(tensor).is_vector()) return {unit_value(scene, tensor, channel)};
    if (tensor == frame.selection.layer() && channel == frame.selection.channel())
        return frame.selection.chosen_values().values;
    return scene.snapshot->read_channel(tensor, channel,
                                        scene.layout(tensor).slice_at(frame.selection.depth));
}

}  // namespace

float unit_value(const Scene& scene, TensorId tensor, int unit) {
    const ChannelStatistics& statistics = scene.snapshot->statistics(tensor)[unit];
    return statistics.non_finite == 0 ? statistics.max
                                      : scene.snapshot->read_channel(tensor, unit)[0];
}

void draw_values(Frame& frame, TensorId tensor, const ChannelTile& tile, const Rect& visible) {
    Ui& ui = frame.ui;
    const Cells cells{tile.rect, frame.scene.layout(tensor)};
    const float opacity = std::min(
        (cells.size().x - ui.px(kNumbersFadeIn)) / ui.px(kNumbersClear - kNumbersFadeIn), 1.0F);
    if (opacity <= 0 || cells.layout.is_signal) return;
    const Floats values = values_of(frame, tensor, tile.channel);
    const ColourScale scale =
        TensorColours(frame.scene, tensor, frame.settings).of_channel(tile.channel);
    const Font font = cells.size().x > ui.px(80) ? Font::Strong : Font::Small;
    for (int y = cells.row_at(visible.top); y <= cells.row_at(visible.bottom()); ++y) {
        for (int x = cells.column_at(visible.left); x <= cells.column_at(visible.right()); ++x) {
            const float value = values[y * cells.layout.width + x];
            // Zeros are most of a rectified map, and would drown the rest.
            const Colour colour =
                with_opacity(legible_on(scale.colour(value)), opacity * (value == 0 ? 0.4F : 1));
            const std::string number = format_value(value);
            if (ui.text_width(number, font) > cells.size().x) continue;
            ui.text(cells.cell(y, x), number, font, colour, Align::Centre);
        }
    }
}

Probe probe_at_cursor(const Frame& frame, TensorId tensor, const ChannelTile& tile) {
    const Cells cells{tile.rect, frame.scene.layout(tensor)};
    return {{tensor, tile.channel,
             cells.layout.slice_at(frame.selection.depth) * cells.layout.slice() +
                 cells.under_cursor()},
            tile.rect.width >= frame.ui.px(kSmallestExactMap)};
}

void draw_probe(Frame& frame, TensorId tensor, const ChannelTile& tile) {
    Ui& ui = frame.ui;
    const Cells cells{tile.rect, frame.scene.layout(tensor)};
    const Probe& probe = frame.selection.probe.emplace(probe_at_cursor(frame, tensor, tile));
    const int y = probe.unit.position / cells.layout.width % cells.layout.height;
    const int x = probe.unit.position % cells.layout.width;
    const float value = values_of(frame, tensor, tile.channel)[y * cells.layout.width + x];
    if (cells.size().x >= ui.px(6)) ui.outline(cells.cell(y, x), ui.colours.text, 1);

    std::string where = channel_title(frame.scene, tensor, tile.channel);
    if (!cells.layout.is_vector()) {
        const bool is_dead =
            frame.scene.snapshot->statistics(tensor)[tile.channel].zeros == cells.layout.plane();
        where += is_dead ? " is dead: zero all over this input"
                         : ", " + format_position(cells.layout, probe.unit.position);
    }
    if (const ChannelScores* scores = frame.selection.scores_in_use();
        scores != nullptr && scores->layer == tensor)
        where +=
            fmt::format(". {}: {}", scores->meaning, format_value(scores->values[tile.channel]));
    ui.offer_copy(copied_number(value));
    ui.tooltip(fmt::format("{:.6g}", value), where + ". Right-click for its arithmetic.");
    if (ImGui::IsMouseClicked(ImGuiMouseButton_Right)) {
        frame.selection.go_to(probe.unit);
        frame.commands.run("view.arithmetic");
    }
}

void draw_filter(Frame& frame, const Rect& area, const FilterPictures& filters,
                 CachedTexture& cache) {
    const int channel = frame.selection.channel();
    const Theme theme = frame.settings.theme;
    const GLuint texture =
        cache.get(frame.scene.loaded, {filters.layer(), channel, static_cast<int>(theme)},
                  Sampling::Sharp, [&] { return filters.picture(channel, theme); });
    Painter::picture(fit_map(area, {1, filters.height(), filters.width()}), texture);
}

}  // namespace convscope::app
