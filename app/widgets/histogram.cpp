#include "app/widgets/histogram.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include <fmt/core.h>

#include "app/core/format.hpp"

namespace convscope::app {
namespace {

constexpr int kBins = 36;

}  // namespace

void draw_histogram(Ui& ui, Rect area, std::span<const float> values,
                    const ChannelStatistics& statistics, std::optional<float> marked) {
    if (statistics.non_finite == std::ssize(values)) return;
    const double low = statistics.min;
    const double high = statistics.max;
    const auto share_of = [=](double value) {
        return high > low ? (value - low) / (high - low) : 0.0;
    };
    std::array<int, kBins> counts{};
    const double bins_for_each = high > low ? kBins / (high - low) : 0;
    for (const float value : values) {
        if (std::isfinite(value))
            ++counts[std::min(static_cast<int>((value - low) * bins_for_each), kBins - 1)];
    }

    const Rect axis = area.cut_bottom(ui.px(14), ui.px(2));
    ui.text(axis, format_value(low), Font::Small, ui.colours.muted);
    ui.text(axis, format_value(high), Font::Small, ui.colours.muted, Align::Right);
    ui.text(axis, "count on a log scale", Font::Tiny, ui.colours.muted, Align::Centre);
    ui.fill({area.left, area.bottom(), area.width, 1}, ui.colours.line);

    const bool is_hovered = ui.area("histogram", area).hovered;
    const double tallest = std::log1p(std::ranges::max(counts));
    for (int bin = 0; bin < kBins; ++bin) {
        const float left = std::round(area.width * bin / kBins);
        const Rect column{area.left + left, area.top,
                          std::round(area.width * (bin + 1) / kBins) - left, area.height};
        const auto height =
            static_cast<float>(std::round(area.height * std::log1p(counts[bin]) / tallest));
        const bool is_probed = is_hovered && column.contains(from_imgui(ImGui::GetMousePos()));
        ui.fill({column.left, area.bottom() - height, column.width - 1, height},
                with_opacity(ui.colours.accent, is_probed ? 1 : 0.6F));
        if (!is_probed) continue;
        const auto edge = [=](int i) {
            return format_value(std::lerp(low, high, 1.0 * i / kBins));
        };
        ui.tooltip(format_count(counts[bin]),
                   fmt::format("from {} to {}", edge(bin), edge(bin + 1)));
    }
    if (marked && std::isfinite(*marked)) {
        const float x = area.left + static_cast<float>(share_of(*marked)) * (area.width - ui.px(2));
        ui.fill({std::round(x), area.top, ui.px(2), area.height}, ui.colours.text);
    }
}

}  // namespace convscope::app
