#include "app/widgets/network/layer_header.hpp"

#include <array>

#include <fmt/core.h>

#include "app/core/commands.hpp"
#include "app/core/format.hpp"
#include "app/core/tensor_colours.hpp"
#include "app/views/profiler/profiler_view.hpp"
#include "app/widgets/network/map_details.hpp"
#include "engine/graph/description.hpp"

namespace convscope::app {
namespace {

constexpr std::array<Segment, 8> kViews{
    {{"maps", "Maps", "Every channel's response to this input (1)"},
     {"filters", "Filters", "The learned weights behind each channel (2)"},
     {"overlay", "Overlay", "The chosen channel over the input (3)"},
     {"explain", "Explain", "What in the input the network responds to (4)"},
     {"compare", "Compare", "Against another input, or with channels changed (5)"},
     {"graph", "Graph", "Every layer, and how they connect (6)"},
     {"kernel", "Kernel", "Its time, its variants from naive to tuned, and the roofline (7)"},
     {"arithmetic", "Sums", "The arithmetic behind one value, in the real numbers (8)"}}};
constexpr std::array<Segment, 3> kOrders{
    {{"index", "Index", "In the network's own order (I)"},
     {"peak", "Peak", "The largest activation first (S)"},
     {"mean", "Mean", "The largest mean activation first (A)"}}};
constexpr std::array<Segment, 2> kRanges{
    {{"layer", "Layer", "One range for all channels: compare their strength (R)"},
     {"channel", "Channel", "Each channel on its own range: see the faint ones too (R)"}}};

void draw_message(Ui& ui, const Rect& canvas, std::string_view message) {
    ui.text(canvas, message, Font::Body, ui.colours.muted, Align::Centre);
    ui.mark("layer.message", canvas);
}

std::string explanation(const Frame& frame) {
    const Workspace& workspace = frame.workspace;
    const Graph& graph = frame.scene.graph();
    const auto filters = FilterPictures::of(frame.scene.model(), workspace.layer());
    if (workspace.settings.view == View::Overlay && can_overlay(workspace)) {
        return fmt::format("Where channel {} responds, laid over the input.", workspace.channel());
    }
    if (workspace.settings.view == View::Compare) {
        return fmt::format("The other pass, this one, and their difference{}.",
                           workspace.layout().is_vector() ? "" : "; below, that of every channel");
    }
    if (workspace.settings.view != View::Filters || !filters)
        return operator_sentence(graph, workspace.layer());
    const std::string& name = frame.scene.label(filters->layer());
    if (filters->is_colour())
        return fmt::format("The filters of {}: each is the patch of colour that excites it most.",
                           name);
    return fmt::format(
        "{} of {}{}. Orange excites, blue inhibits.",
        filters->has_sheet() ? "The filters"
                             : fmt::format("The weights of unit {}", workspace.channel()),
        name, filters->slices().channels > 1 ? ", a tile for each input channel" : "");
}

void draw_title(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    const TensorId layer = frame.workspace.layer();
    ui.segments("view", row.cut_right(ui.segments_width(kViews), ui.px(kGap)), kViews,
                frame.workspace.settings.view);
    const std::string size = format_layout(frame.workspace.layout());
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

template <class Enum>
void draw_labelled(Ui& ui, Rect& row, const std::string& id, std::string_view label,
                   std::span<const Segment> choices, Enum& value) {
    row.cut_left(ui.text(row, label, Font::Small, ui.colours.muted), ui.px(6));
    ui.segments(id, row.cut_left(ui.segments_width(choices), ui.px(12)), choices, value);
}

void draw_zoom_buttons(Frame& frame, Rect& row) {
    Ui& ui = frame.ui;
    const bool is_zoomed = frame.workspace.camera.zoom > 1;
    if (ui.button("zoom.out", row.cut_left(row.height, ui.px(2)), {"−", "Zoom out (-)"}, is_zoomed))
        press(frame.workspace, "-");
    if (ui.button("zoom.fit", row.cut_left(ui.px(32), ui.px(2)), {"Fit", "Show all channels (0)"},
                  is_zoomed))
        press(frame.workspace, "0");
    if (ui.button("zoom.in", row.cut_left(row.height, ui.px(12)),
                  {"+", "Zoom in (+), or turn the wheel. The numbers appear up close."})) {
        press(frame.workspace, "+");
    }
}

void draw_controls(Frame& frame, Rect row) {
    Workspace& workspace = frame.workspace;
    ViewSettings& settings = workspace.settings;
    if (shows_grid(workspace)) {
        draw_zoom_buttons(frame, row);
        draw_labelled(frame.ui, row, "sort", "Sort", kOrders, settings.order);
    }
    const bool shows_values =
        settings.view == View::Maps || (settings.view == View::Overlay && can_overlay(workspace));
    if (!shows_values) return;
    if (range_matters(workspace))
        draw_labelled(frame.ui, row, "range", "Range", kRanges, settings.range);
    const ColourScale scale =
        TensorColours(frame.scene, workspace.layer(), settings).of_channel(workspace.channel());
    draw_colour_bar(frame.ui, row, scale);
    if (frame.ui.area("colour bar", row).hovered) {
        const bool is_own = settings.range == RangeScope::Channel && range_matters(workspace);
        frame.ui.tooltip(
            is_own ? fmt::format("The range of channel {}", workspace.channel())
                   : "The range of the whole layer",
            "Magenta is NaN or infinity. A stroke marks a channel that is zero everywhere.");
    }
}

void draw_overlay(Frame& frame, const Rect& canvas) {
    if (!can_overlay(frame.workspace)) {
        draw_message(frame.ui, canvas,
                     "These values have no place on the input. Choose a layer with maps.");
        return;
    }
    const Rect covered = frame.maps.overlay(canvas);
    if (frame.ui.area("overlay", covered).hovered) {
        draw_probe(frame, frame.workspace.layer(), {frame.workspace.channel(), covered});
    }
}

}  // namespace

void LayerPanel::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    Workspace& workspace = frame.workspace;
    draw_title(frame, area.cut_top(ui.px(kControlHeight), ui.px(2)));
    if (workspace.settings.view == View::Explain) {
        area.cut_top(ui.px(6));
        explain_.draw(frame, area);
        return;
    }
    if (workspace.settings.view == View::Kernel) {
        draw_kernel_view(frame, area);
        return;
    }
    if (workspace.settings.view == View::Arithmetic && workspace.layout().channels > 0) {
        area.cut_top(ui.px(6));
        arithmetic_.draw(frame, area);
        return;
    }
    ui.text_or_tip("explanation", area.cut_top(ui.px(18), ui.px(6)), explanation(frame),
                   Font::Small, ui.colours.muted);

    if (workspace.settings.view == View::Graph) {
        graph_.draw(frame, area);
        return;
    }
    if (!frame.maps.can_draw(workspace.layer())) {
        draw_message(ui, area,
                     workspace.layout().channels == 0
                         ? "This tensor is empty."
                         : "This tensor is too large for the graphics card's textures.");
        return;
    }
    if (workspace.settings.view == View::Compare) {
        compare_.draw(frame, area, grid_);
        return;
    }
    draw_controls(frame, area.cut_bottom(ui.px(kControlHeight), ui.px(kGap)));
    if (workspace.settings.view == View::Maps) {
        grid_.draw_maps(frame, area);
    } else if (workspace.settings.view == View::Filters) {
        draw_filters(frame, area);
    } else {
        draw_overlay(frame, area);
    }
}

void LayerPanel::draw_filters(Frame& frame, const Rect& canvas) {
    const auto filters = FilterPictures::of(frame.scene.model(), frame.workspace.layer());
    if (!filters) {
        draw_message(frame.ui, canvas,
                     "No weights lie behind this tensor. Choose a convolution or a dense layer.");
    } else if (filters->has_sheet()) {
        grid_.draw_filters(frame, canvas, *filters);
    } else {
        draw_filter(frame, canvas, *filters, weights_);
    }
}

}  // namespace convscope::app
