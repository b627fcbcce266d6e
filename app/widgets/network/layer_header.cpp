#include "app/widgets/network/layer_header.hpp"

#include <array>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/core/tensor_colours.hpp"
#include "app/widgets/colour_bar.hpp"
#include "app/widgets/network/map_details.hpp"
#include "app/widgets/page_recorder.hpp"
#include "engine/graph/description.hpp"
#include "engine/graph/layer_facts.hpp"

namespace convscope::app {
namespace {

constexpr std::array<Segment, 5> kOrders{
    {{"index", "Index", "In the network's own order (I)"},
     {"peak", "Peak", "The largest activation first (S)"},
     {"mean", "Mean", "The largest mean activation first (A)"},
     {"class", "Class", "What raises the class most first: gradient times activation (Ctrl+B)"},
     {"change", "Change",
      "What differs most from the pinned input or the unedited pass first (Ctrl+G)"}}};
constexpr std::array<Segment, 2> kRanges{
    {{"layer", "Layer", "One range for all channels: compare their strength (R)"},
     {"channel", "Channel", "Each channel on its own range: see the faint ones too (R)"}}};

template <class Enum>
void draw_labelled(Ui& ui, Rect& row, const std::string& id, std::string_view label,
                   std::span<const Segment> choices, Enum& value) {
    if (Ui::is_figure()) return;
    row.cut_left(ui.text(row, label, Font::Small, ui.colours.muted), ui.px(6));
    ui.segments(id, row.cut_left(ui.segments_width(choices), ui.px(12)), choices, value);
}

void draw_zoom_buttons(Frame& frame, Rect& row) {
    Ui& ui = frame.ui;
    const bool is_zoomed = frame.selection.camera.zoom > 1;
    if (ui.button("zoom.out", row.cut_left(row.height, ui.px(2)), {"−", "Zoom out (-)"}, is_zoomed))
        frame.commands.run("zoom.out");
    if (ui.button("zoom.fit", row.cut_left(ui.px(32), ui.px(2)), {"Fit", "Show all channels (0)"},
                  is_zoomed))
        frame.commands.run("zoom.fit");
    if (ui.button("zoom.in", row.cut_left(row.height, ui.px(12)),
                  {"+", "Zoom in (+), or turn the wheel. The numbers appear up close."})) {
        frame.commands.run("zoom.in");
    }
}

void draw_layer_facts(Frame& frame, Rect& area, TensorId layer) {
    Ui& ui = frame.ui;
    const LayerFacts facts = facts_about(frame.scene.graph(), layer);
    const std::string owner =
        layer == frame.selection.layer() ? "" : frame.scene.label(layer) + ": ";
    const std::string full = owner + facts.line(true);
    const auto fits = [&](const std::string& line) {
        return ui.text_width(line, Font::Small) <= area.width;
    };
    std::vector lines{fits(full) ? full : owner + facts.line(false)};
    if (!fits(lines[0])) {
        LayerFacts first = facts;
        first.output.clear();
        lines = {owner + first.line(false), facts.output};
    }
    Rect row = area;
    for (const std::string& line : lines)
        ui.text(area.cut_top(ui.px(18), -ui.px(2)), line, Font::Small, ui.colours.text);
    row.height -= area.height;
    area.cut_top(ui.px(6));
    if (!ui.area("layer.facts", row).hovered) return;
    std::string rules =
        facts.output_rule.empty() ? "" : "Output size = " + facts.output_rule + ". ";
    if (!facts.parameter_formula.empty())
        rules += "Parameters = outputs·(weights for each + 1 bias, if the layer has biases).";
    ui.tooltip(full, rules);
}

}  // namespace

void draw_message(Ui& ui, const Rect& canvas, std::string_view message) {
    if (PageRecorder::current())
        throw InputError(fmt::format("there is nothing to draw. {}", message));
    ui.text(canvas, message, Font::Body, ui.colours.muted, Align::Centre);
    ui.mark("layer.message", canvas);
}

void draw_layer_title(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    const TensorId layer = frame.selection.layer();
    const std::string size = format_layout(frame.selection.layout());
    const std::string kind =
        fmt::format("{} · {}", operator_title(frame.scene.graph(), layer), size);
    const std::string& whole = frame.scene.label(layer);
    const auto room_beside = [&](std::string_view words) {
        return row.width - ui.text_width(words, Font::Body) - ui.px(10);
    };
    const bool fits = ui.text_width(whole, Font::Title) <= room_beside(kind);
    if (!fits && ui.area("layer.name", row).hovered) ui.tooltip(whole, kind);
    // As room runs out, the kind goes first, and then the size.
    const float name = ui.text(row, fits ? whole : short_name(whole), Font::Title, ui.colours.text);
    const std::string& rest = name <= room_beside(kind) ? kind : size;
    if (name > room_beside(rest)) return;
    row.cut_left(name, ui.px(10));
    row.cut_top(ui.px(3));
    ui.text(row, rest, Font::Body, ui.colours.muted);
}

void draw_layer_sentence(Frame& frame, Rect& area, const std::string& sentence,
                         std::optional<TensorId> subject) {
    Ui& ui = frame.ui;
    ui.sentence("explanation", area,
                sentence.empty() ? operator_sentence(frame.scene.graph(), frame.selection.layer())
                                 : sentence,
                ui.colours.muted);
    draw_layer_facts(frame, area, subject.value_or(frame.selection.layer()));
}

bool require_drawable_layer(Frame& frame, const Rect& area) {
    if (frame.maps.can_draw(frame.selection.layer())) return true;
    draw_message(frame.ui, area,
                 frame.selection.layout().channels == 0
                     ? "This tensor is empty."
                     : "This tensor is too large for the graphics card's textures.");
    return false;
}

Rect cut_control_row(const Ui& ui, Rect& area) {
    return area.cut_bottom(ui.px(kControlHeight), ui.px(kGap));
}

void draw_grid_controls(Frame& frame, Rect& row) {
    // The last two appear once there is a class or another pass to go by.
    Order& order = frame.settings.order;
    std::vector orders{Order::Index, Order::Peak, Order::Mean};
    if (order == Order::Class || (frame.selection.class_index && !frame.scene.top.empty()))
        orders.push_back(Order::Class);
    if (frame.scene.other) orders.push_back(Order::Change);
    // The colour bar needs the room more, as the wheel and the menu also zoom.
    if (orders.size() == 3 || row.width > frame.ui.px(660)) draw_zoom_buttons(frame, row);
    std::vector<Segment> segments(orders.size());
    std::ranges::transform(orders, segments.begin(),
                           [](Order each) { return kOrders[static_cast<int>(each)]; });
    const auto lit = static_cast<int>(std::ranges::find(orders, order) - orders.begin()) %
                     static_cast<int>(orders.size());
    int chosen = lit;
    draw_labelled(frame.ui, row, "sort", "Sort", segments, chosen);
    if (chosen != lit) order = orders[chosen];
}

void draw_range_controls(Frame& frame, Rect row, bool is_for_overlay) {
    const Selection& selection = frame.selection;
    const bool has_maps = !selection.layout().is_vector();
    if (has_maps) draw_labelled(frame.ui, row, "range", "Range", kRanges, frame.settings.range);
    const TensorColours colours =
        is_for_overlay ? TensorColours::for_overlay(frame.scene, selection.layer(), frame.settings)
                       : TensorColours(frame.scene, selection.layer(), frame.settings);
    const bool is_own = frame.settings.range == RangeScope::Channel && has_maps;
    const ColourScale scale = colours.of_channel(selection.channel());
    // A figure does not show which channel is the chosen one.
    if (Ui::is_figure() && is_own && !is_for_overlay)
        return draw_colour_bar(frame.ui, row, ColourScale::spanning(scale.map, 1),
                               "Share of each map's largest value");
    draw_colour_bar(frame.ui, row, scale);
    if (!frame.ui.area("colour bar", row).hovered) return;
    frame.ui.tooltip(
        is_own ? fmt::format("The range of channel {}", selection.channel())
               : "The range of the whole layer",
        "Magenta is NaN or infinity. A stroke marks a channel that is zero everywhere.");
}

}  // namespace convscope::app
