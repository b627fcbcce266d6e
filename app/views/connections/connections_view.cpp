#include "app/views/connections/connections_view.hpp"

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/views/connections/column_drawing.hpp"
#include "app/views/connections/shown_channels.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "engine/graph/description.hpp"

namespace convscope::app {
namespace {

/// The same at every size of the window, so that a lesson shows what its teacher saw.
constexpr int kMostColumns = 15;

constexpr std::array<std::string_view, 2> kMeasureNames{"weight", "contribution"};
constexpr std::array<Segment, 2> kMeasures{
    {{"weight", "Weight", "Colour each link by its weight: what the unit looks for"},
     {"contribution", "Contribution",
      "Colour each link by its weight times the value that it carries: what the unit found in "
      "this input"}}};

std::string links_sentence(const Scene& scene, const LinkTrace& trace, const LinkPicture& picture) {
    if (trace.unit.tensor == Graph::kInput) return "The input is given: no link feeds it.";
    if (picture.count == 0)
        return trace.nearest.all.empty() ? "No path to it is open for this input."
                                         : operator_sentence(scene.graph(), trace.unit.tensor);
    std::string sentence;
    if (!picture.fields.empty()) {
        const Field whole = receptive_field(scene.graph(), trace.unit.tensor, trace.unit.position);
        const bool is_cut = !scene.layout(trace.unit.tensor).is_vector() &&
                            whole != clipped_to_input(scene.graph(), whole);
        sentence = fmt::format("Receptive field {}×{}{}. ", trace.field.height(),
                               trace.field.width(), is_cut ? ", within the input" : "");
    }
    sentence += fmt::format("Its sum has {}{}", trace.nearest.is_exact ? "" : "at least ",
                            counted(picture.count, "non-zero link"));
    if (picture.drawn < picture.count) sentence += fmt::format(", {} drawn", picture.drawn);
    return sentence + ".";
}

}  // namespace

void ConnectionsView::forget() {
    task_.reset();
    columns_for_.reset();
    laid_out_for_.reset();
    network_ = {};
    pointed_.reset();
    hovered_column_.reset();
    traced_.reset();
    picture_ = {};
}

std::set<TensorId> ConnectionsView::column_tensors() const {
    std::set<TensorId> tensors;
    for (const Column& column : columns_) tensors.insert(column.tensor);
    return tensors;
}

void ConnectionsView::follow_selection() {
    const TensorId layer = context_.selection.layer();
    if (std::exchange(columns_for_, layer) == layer) return;
    const Scene& scene = *context_.document.scene();
    columns_ = columns_of(scene.graph(), scene.model().output(), layer, kMostColumns);
    pointed_.reset();
}

void ConnectionsView::update(bool is_shown) {
    if (!is_shown || context_.document.scene()->prompt) return forget();
    follow_selection();
    const Unit unit = pointed_.value_or(context_.selection.unit());
    if (context_.document.scene()->graph().tensors[unit.tensor].count() == 0) return task_.reset();
    task_.request({column_tensors(), unit, measure_});
}

void ConnectionsView::follow_layout(const Frame& frame, const Rect& canvas) {
    const LayoutKey key{{canvas.left, canvas.top, canvas.width, canvas.height, frame.ui.px(100)},
                        frame.selection.layer()};
    if (laid_out_for_.lock() == frame.scene.snapshot && layout_key_ == key) return;
    const NetworkLayout before = std::exchange(network_, lay_out_network(frame, columns_, canvas));
    // Channels must not change places under the cursor, or with each frame of a video.
    const bool stays = pointed_ || frame.scene.live;
    for (PlacedColumn& column : network_.columns) {
        const std::optional<int> same = before.index_of(column.tensor);
        if (stays && same && before.columns[*same].slots() == column.slots())
            column.channels = before.columns[*same].channels;
    }
    laid_out_for_ = frame.scene.snapshot;
    layout_key_ = key;
    traced_.reset();
    picture_ = {};
}

void ConnectionsView::reveal(const LinkTrace& trace) {
    for (int first = 0, last = 0; first < std::ssize(network_.columns); first = last + 1) {
        last = network_.family_of(first).second;
        if (network_.columns[first].shows_all() ||
            (hovered_column_ >= first && hovered_column_ <= last))
            continue;
        std::vector<int> shown = network_.columns[first].channels;
        for (int i = first; i <= last; ++i) {
            const auto wanted = trace.channels.find(network_.columns[i].tensor);
            if (wanted != trace.channels.end()) bring_into_sight(shown, wanted->second);
        }
        for (int i = first; i <= last; ++i) network_.columns[i].channels = shown;
    }
}

void ConnectionsView::follow_trace() {
    const std::shared_ptr<const TraceTask::Traced>& latest = task_.result();
    if (latest == traced_) return;
    traced_ = latest && latest->columns == column_tensors() ? latest : nullptr;
    picture_ = {};
    if (!traced_) return;
    reveal(traced_->trace);
    picture_ = picture_links(network_, traced_->trace, traced_->measure);
}

void ConnectionsView::follow_cursor(Frame& frame, const Rect& canvas) {
    const Point cursor = from_imgui(ImGui::GetMousePos());
    hovered_column_.reset();
    // Between two columns the unit stays, or its sources would be gone before they were reached.
    if (!canvas.contains(cursor) ||
        !ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem))
        pointed_.reset();
    for (int i = 0; i < std::ssize(network_.columns); ++i) {
        const PlacedColumn& column = network_.columns[i];
        if (column.slots() == 0) continue;
        const Touch touch =
            frame.ui.area(fmt::format("connections.units.{}", column.tensor), column.reach(), true);
        if (!touch.hovered) continue;
        hovered_column_ = i;
        pointed_ = column.unit_at(cursor);
        if (!touch.clicked) continue;
        frame.selection.go_to(*pointed_);
        if (!ImGui::GetIO().KeyShift) frame.commands.run("arithmetic.forward");
    }
    if (pointed_) frame.selection.probe = {*pointed_, true};
}

void ConnectionsView::draw_caption(Frame& frame, Rect row) const {
    Ui& ui = frame.ui;
    if (!task_.error().empty())
        return ui.text_or_tip("explanation", row, task_.error(), Font::Small, ui.colours.error);
    if (!traced_) {
        if (frame.selection.layout().channels == 0)
            ui.text(row, "This tensor is empty.", Font::Small, ui.colours.muted);
        return;
    }
    const LinkTrace& trace = traced_->trace;
    const std::string title =
        fmt::format("{}: {} = {}", telling_name(frame.scene, trace.unit.tensor),
                    unit_title(frame.scene, trace.unit), format_value(trace.value));
    row.cut_left(ui.text(row, title, Font::Strong, ui.colours.text), ui.px(12));
    if (row.width < ui.px(40)) return;
    ui.text_or_tip("explanation", row, links_sentence(frame.scene, trace, picture_), Font::Small,
                   ui.colours.muted);
}

void ConnectionsView::draw_controls(Frame& frame, Rect row) {
    Ui& ui = frame.ui;
    ui.segments("connections.links", row.cut_left(ui.segments_width(kMeasures), ui.px(kGap)),
                kMeasures, measure_);
    if (ui.area("connections.legend", draw_link_legend(ui, row, picture_.peak)).hovered) {
        ui.tooltip("Orange is positive, and blue negative",
                   "The numbers are for the unit's own links. Further back only the strongest "
                   "paths are drawn, and each column has its own "
                   "range. A grey link has no weight, as into a ReLU or a max pool. Where layers "
                   "are left out between two columns, a link stands for all the paths through "
                   "them that this input leaves open.");
    }
    if (Ui::is_figure()) return;
    ui.text(row, "Point at any unit. Click for its arithmetic; Shift+click to keep it.",
            Font::Small, ui.colours.muted, Align::Right);
}

void ConnectionsView::draw(Frame& frame, Rect area) {
    const Ui& ui = frame.ui;
    const Rect caption = area.cut_top(ui.px(kControlHeight), ui.px(4));
    const Rect controls = cut_control_row(ui, area);
    follow_selection();
    follow_layout(frame, area);
    follow_cursor(frame, area);
    follow_trace();

    draw_caption(frame, caption);
    draw_column_headings(frame, network_);
    draw_wiring(frame, network_);
    for (const PlacedColumn& column : network_.columns) draw_column_tiles(frame, column);
    draw_links(frame.ui, picture_);
    draw_controls(frame, controls);
}

void ConnectionsView::save(SavedFields& fields, std::vector<SavedPart>& /*parts*/,
                           bool /*is_shown*/) {
    fields.set_choice("links", kMeasureNames, measure_);
}

void ConnectionsView::restore(const SavedFields& fields, bool /*is_shown*/) {
    measure_ = fields.choice("links", kMeasureNames, LinkMeasure::Contribution);
    pointed_.reset();
}

template <>
ViewType describe_view<struct ConnectionsTag>() {
    return {.id = "connections",
            .heading = Heading::Network,
            .title = "Connections",
            .menu_label = "Connections of the whole network",
            .key = "Q",
            .tip = "All layers in one picture, with the links that feed a unit",
            .shows_channel = false,
            .shows_timings = false,
            .fields = {{"links",
                        SavedField::Type::Choice,
                        {kMeasureNames.begin(), kMeasureNames.end()}}},
            .make = make_view<ConnectionsView>};
}

}  // namespace convscope::app
