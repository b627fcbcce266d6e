#include "app/views/data/data_tables.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/table.hpp"
#include "engine/io/unicode.hpp"

namespace convscope::app {
namespace {

std::string as_percent(double share, bool is_defined = true) {
    return is_defined ? fmt::format("{:.1f}%", 100 * share) : "–";
}

}  // namespace

void draw_class_table(const DataPanel& panel, Rect area, std::string& search) {
    constexpr std::size_t kFewestToSearch = 13;
    Ui& ui = panel.frame.ui;
    std::vector<ClassResult> rows = panel.listing->worst_classes;
    if (rows.size() >= kFewestToSearch) {
        ui.text_field("data.search", area.cut_top(ui.px(kControlHeight), ui.px(4)), "Find a class",
                      search);
        const std::string wanted = caseless(search);
        std::erase_if(rows, [&](const ClassResult& row) {
            return !wanted.empty() &&
                   caseless(panel.name_of(row.index)).find(wanted) == std::string::npos;
        });
    }
    // A class with no pictures of its own is known only by those that were taken for it.
    const auto choice_for = [&](int row) {
        const std::optional<int> index = rows[row].index;
        return rows[row].count > 0 ? std::pair(index, std::optional<int>())
                                   : std::pair(std::optional<int>(), index);
    };
    draw_table(ui, "data.classes", area,
               {.columns = {{"Class"},
                            {"Pictures", 62, Align::Right},
                            {"Precision", 68, Align::Right},
                            {"Recall", 58, Align::Right}},
                .rows = static_cast<int>(rows.size()),
                .cells = [&](int row) -> std::vector<std::string> {
                    const ClassResult& each = rows[row];
                    return {panel.name_of(each.index), format_count(each.count),
                            as_percent(each.precision(), each.predicted > 0),
                            as_percent(each.recall(), each.count > 0)};
                },
                .row_points = 20,
                .is_selected =
                    [&](int row) {
                        return choice_for(row) ==
                               std::pair(panel.filter.label, panel.filter.predicted);
                    },
                .on_touch =
                    [&](int row, const Touch& touch) {
                        if (touch.clicked)
                            panel.choose(choice_for(row).first, choice_for(row).second);
                    }});
}

void draw_confused_pairs(const DataPanel& panel, Rect area) {
    const std::vector<ConfusionCell>& pairs = panel.listing->most_confused;
    if (pairs.empty())
        return draw_message(panel.frame.ui, area, "No picture is taken for another class.");
    draw_table(panel.frame.ui, "data.pairs", area,
               {.columns = {{"True class"}, {"Taken for"}, {"Pictures", 62, Align::Right}},
                .rows = static_cast<int>(pairs.size()),
                .cells = [&](int row) -> std::vector<std::string> {
                    return {panel.name_of(pairs[row].label), panel.name_of(pairs[row].predicted),
                            format_count(pairs[row].count)};
                },
                .row_points = 20,
                .is_selected =
                    [&](int row) {
                        return panel.filter.label == pairs[row].label &&
                               panel.filter.predicted == pairs[row].predicted;
                    },
                .on_touch =
                    [&](int row, const Touch& touch) {
                        if (touch.clicked) panel.choose(pairs[row].label, pairs[row].predicted);
                    }});
}

bool draw_channel_table(Frame& frame, Rect area, const Scores& scores) {
    Ui& ui = frame.ui;
    const std::vector<ChannelUse>& uses = scores.channels;
    const int inputs = std::max(scores.done - scores.left_out, 1);
    const bool is_bounded = saturation_of(frame.scene.graph(), frame.selection.layer()).has_value();
    const auto is_saturated = [=](const ChannelUse& use) { return use.is_saturated(inputs); };
    ui.sentence("data.channels.summary", area,
                fmt::format("Of {} in {}, {} dead (always zero), and {}.",
                            counted(std::ssize(uses), "channel"),
                            frame.scene.label(frame.selection.layer()),
                            format_count(std::ranges::count_if(uses, &ChannelUse::is_dead)),
                            is_bounded ? format_count(std::ranges::count_if(uses, is_saturated)) +
                                             " saturated (mostly at a limit)"
                                       : "none can saturate: the layer has no limit"),
                ui.colours.muted);
    area.cut_top(ui.px(4));
    std::vector<int> rows(uses.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](int channel) {
        return std::pair(!uses[channel].is_dead(), !is_saturated(uses[channel]));
    });
    bool is_clicked = false;
    draw_table(ui, "data.channels", area,
               {.columns = {{"Channel"},
                            {"State", 76},
                            {"Not zero", 66, Align::Right},
                            {"At a limit", 70, Align::Right}},
                .rows = static_cast<int>(rows.size()),
                .cells = [&](int row) -> std::vector<std::string> {
                    const ChannelUse& use = uses[rows[row]];
                    const char* otherwise = is_saturated(use) ? "Saturated" : "";
                    return {channel_title(frame.scene, frame.selection.layer(), rows[row]),
                            use.is_dead() ? "Dead" : otherwise, as_percent(use.active / inputs),
                            as_percent(use.saturated / inputs, is_bounded)};
                },
                .row_points = 20,
                .is_selected = [&](int row) { return rows[row] == frame.selection.channel(); },
                .on_touch =
                    [&](int row, const Touch& touch) {
                        if (touch.clicked) frame.selection.select_channel(rows[row]);
                        is_clicked |= touch.clicked;
                    }});
    return is_clicked;
}

}  // namespace convscope::app
