#include "app/views/diff/diff_charts.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "app/widgets/colour_bar.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/plot.hpp"

namespace convscope::app {

std::optional<int> draw_snr_plot(Ui& ui, const Rect& area, const ModelDiff& diff, int chosen) {
    const ModelPair& pair = *diff.pair;
    const auto limit = static_cast<float>(pair.usual_min_snr());
    // Equal tensors would dwarf the rest, so they lie at the top.
    const float top = limit > 30 ? 2 * limit : 3 * limit;
    const auto last = static_cast<float>(diff.errors.size() - 1);
    const auto layer_at = [=](float x) {
        return static_cast<int>(std::lround(std::clamp(x, 0.0F, last)));
    };
    Plot plot{
        .heading = "SNR IN dB",
        .x_name = "layer",
        .series = {{"limit", {{0, limit}, {last, limit}}, with_opacity(ui.colours.error, 0.6F)},
                   {"with earlier error", {}, ui.colours.accent},
                   {"the layer's own", {}, ui.colours.dense}},
        .marker = static_cast<float>(chosen),
        .ceiling = top};
    for (std::size_t i = 0; i < diff.errors.size(); ++i) {
        const auto point = [&](const ErrorSums& sums) {
            return Point{static_cast<float>(i),
                         std::clamp(static_cast<float>(sums.snr_db()), -limit, top)};
        };
        plot.series[1].points.push_back(point(diff.errors[i].total));
        plot.series[2].points.push_back(point(diff.errors[i].own));
    }
    plot.describe = [&](float x) {
        const int layer = layer_at(x);
        const LayerErrors& errors = diff.errors[layer];
        ui.tooltip(pair.ours(layer).label(),
                   fmt::format("SNR {} · own {} · cosine {:.5f}\nPaired by {} with {}",
                               format_snr(errors.total.snr_db()), format_snr(errors.own.snr_db()),
                               errors.total.cosine(),
                               kPairedByNames[static_cast<int>(pair.layers[layer].by)],
                               pair.theirs(layer).label()));
    };
    const std::optional<float> held = draw_plot(ui, "diff.plot", area, plot);
    return held ? std::optional(layer_at(*held)) : std::nullopt;
}

void draw_cka(Frame& frame, Rect area, const ModelDiff& diff) {
    Ui& ui = frame.ui;
    const CkaTable& cka = *diff.cka;
    const ModelPair& pair = *diff.pair;
    const ColourScale scale{sequential_map(ColourMap::Ember, frame.settings.theme), 0, 1};
    Rect below = area.cut_bottom(ui.px(kControlHeight), ui.px(4));
    draw_colour_bar(ui, below.cut_right(std::min(ui.px(180), below.width / 3), ui.px(kGap)), scale);
    ui.text_or_tip(
        "diff.cka.note", below,
        fmt::format("Linear CKA over {} inputs. Down: {}. Across: {}.", cka.inputs,
                    pair.model.file.filename().native(), pair.other.file.filename().native()),
        Font::Small, ui.colours.muted);
    const auto rows = static_cast<float>(cka.rows.size());
    const auto columns = static_cast<float>(cka.columns.size());
    const Point pitch{std::floor(std::min((area.width - ui.px(260)) / columns, ui.px(44))),
                      std::floor(std::min(area.height / rows, ui.px(44)))};
    const float left = area.left + ui.px(110);
    const auto label_of = [](const Model& model, TensorId tensor) {
        return model.graph->tensors[tensor].label();
    };
    for (std::size_t row = 0; row < cka.rows.size(); ++row) {
        const float y = area.top + pitch.y * static_cast<float>(row);
        const std::string name = label_of(pair.model, cka.rows[row]);
        const bool is_chosen = cka.rows[row] == frame.selection.layer();
        if (pitch.y >= ui.px(11) || is_chosen) {
            const Colour colour = is_chosen ? ui.colours.accent : ui.colours.muted;
            const float after = left + pitch.x * columns + ui.px(6);
            ui.text({area.left, y, ui.px(104), pitch.y}, name, Font::Small, colour, Align::Right);
            ui.text({after, y, area.right() - after, pitch.y},
                    fmt::format("{:.2f} {}", cka.at(row, cka.best_column(row)),
                                label_of(pair.other, cka.columns[cka.best_column(row)])),
                    Font::Small, colour);
        }
        for (std::size_t column = 0; column < cka.columns.size(); ++column) {
            const Rect cell{left + pitch.x * static_cast<float>(column), y, pitch.x, pitch.y};
            const Rgb8 rgb = scale.colour(cka.at(row, column));
            ui.fill(cell, IM_COL32(rgb[0], rgb[1], rgb[2], 255));
            if (!Ui::is_under_cursor(cell)) continue;
            ui.tooltip(fmt::format("CKA {:.3f}", cka.at(row, column)),
                       fmt::format("{} and {}", name, label_of(pair.other, cka.columns[column])));
            if (ImGui::IsMouseClicked(ImGuiMouseButton_Left))
                frame.selection.select_layer(cka.rows[row]);
        }
    }
    ui.mark("diff.cka", {left, area.top, pitch.x * columns, pitch.y * rows});
}

}  // namespace convscope::app
