#include "app/views/filters/filter_editor.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/colour_bar.hpp"
#include "app/widgets/network/map_details.hpp"
#include "engine/graph/classic_filters.hpp"

namespace convscope::app {
namespace {

constexpr float kToolsWidth = 244;
constexpr float kLargestCell = 96;

struct Classic {
    std::string_view id;
    Choice words;
    ClassicFilter filter;
};

constexpr std::array<Classic, 4> kClassics{
    {{"vertical",
      {"Vertical edge", "Sobel's filter: positive where it gets brighter to the right"},
      ClassicFilter::VerticalEdge},
     {"horizontal",
      {"Horizontal edge", "Sobel's filter: positive where it gets brighter downward"},
      ClassicFilter::HorizontalEdge},
     {"blur", {"Blur", "The mean of the patch"}, ClassicFilter::Blur},
     {"sharpen",
      {"Sharpen", "Each value, plus its difference from its four neighbours"},
      ClassicFilter::Sharpen}}};

Rect cut_tool_row(const Ui& ui, Rect& column) {
    return column.cut_top(ui.px(kControlHeight), ui.px(6));
}

}  // namespace

/// The weights on show, as last asked for, so that a stroke shows before the network has run.
struct FilterEditor::Subject {
    Document& document;
    const Filters& filters;
    int channel;
    std::vector<int> kernels;  ///< A cell is the sum over these.

    WeightId id(int index) const { return {filters.layer(), channel, index}; }
    float value(int index) const {
        const WeightEdits& edits = document.edits().weights;
        const auto edited = edits.find(id(index));
        return edited == edits.end() ? filters.value(id(index)) : edited->second;
    }
    int taps() const { return filters.shape().plane(); }
    std::vector<double> cells() const {
        std::vector<double> sums(taps());
        for (const int each : kernels) {
            for (int tap = 0; tap < taps(); ++tap) sums[tap] += value(each * taps() + tap);
        }
        // Three thirds should read as a whole number again.
        for (double& sum : sums) sum = static_cast<float>(sum);
        return sums;
    }
    void set_cell(int tap, float sum) const {
        WeightEdits changes;
        for (const int each : kernels)
            changes[id(each * taps() + tap)] = sum / static_cast<float>(kernels.size());
        document.edit_weights(changes);
    }
    bool is_edited() const {
        const WeightEdits& edits = document.edits().weights;
        return edits.lower_bound(id(WeightId::kBias)) != edits.lower_bound(id(filters.size()));
    }
    void restore() const {
        Edits edits = document.edits();
        edits.weights.erase(edits.weights.lower_bound(id(WeightId::kBias)),
                            edits.weights.lower_bound(id(filters.size())));
        document.edit(std::move(edits));
    }
};

void FilterEditor::draw_kernel_choice(Frame& frame, Rect row, const FilterPictures& filters) {
    Ui& ui = frame.ui;
    const int last = filters.shape().channels - 1;
    const int shown = kernel.value();
    if (filters.is_colour()) {
        std::array<Segment, 4> colours{
            {{"all", "All colours", "The sum of the three; an edit is shared among them"},
             {"red", "Red", "The kernel for red"},
             {"green", "Green", "The kernel for green"},
             {"blue", "Blue", "The kernel for blue"}}};
        if (filters.is_bgr()) std::swap(colours[1], colours[3]);
        row.width = ui.segments_width(colours);
        kernel = ui.clicked_segment("edit.colour", row, colours, shown + 1).value_or(shown + 1) - 1;
        return;
    }
    const int step = ui.stepper("edit.kernel", row, "input channel", true);
    const int first = filters.source_channel(frame.selection.channel(), 0);
    const std::string label = fmt::format(
        "Input {} {}", filters.shape().is_vector() && filters.is_dense() ? "unit" : "channel",
        first + shown);
    kernel = std::clamp(
        ui.slider("edit.kernel", row, label, first + shown, first, first + last) - first + step, 0,
        last);
}

void FilterEditor::draw_tool(Ui& ui, Rect row) {
    constexpr std::array<Segment, 2> kTools{
        {{"type", "Type", "Click a weight and type its new value"},
         {"paint", "Paint", "Drag over the weights; the right button makes them zero"}}};
    ui.segments("edit.tool", row.cut_left(ui.segments_width(kTools), ui.px(kGap)), kTools, paints_);
    if (!paints_) {
        ui.text(row, Ui::advice("Click a weight"), Font::Small, ui.colours.muted);
        return;
    }
    const std::string label = "Brush " + format_value(brush_);
    brush_ = ui.slider("edit.brush", row, {label, "The value that is painted"}, brush_,
                       {.low = -2, .high = 2, .step = 0.05F});
}

void FilterEditor::draw_classics(Frame& frame, Rect& column, const Subject& subject) {
    Ui& ui = frame.ui;
    const MapLayout& shape = subject.filters.shape();
    if (subject.filters.is_dense() || shape.is_vector()) return;
    ui.heading(column.cut_top(ui.px(16), ui.px(4)), "REPLACE THE FILTER WITH");
    Rect row;
    for (std::size_t i = 0; i < kClassics.size(); ++i) {
        const Classic& classic = kClassics[i];
        if (i % 2 == 0) row = cut_tool_row(ui, column);
        if (!ui.button(fmt::format("edit.{}", classic.id),
                       row.cut_left(std::floor((column.width - ui.px(6)) / 2), ui.px(6)),
                       // A tooltip would hide the map that is being watched.
                       {classic.words.label, subject.is_edited() ? "" : classic.words.tip},
                       can_hold(classic.filter, shape.height, shape.width)))
            continue;
        frame.document.edit_weights(
            edits_for_kernel(subject.filters, subject.channel, subject.kernels,
                             classic_kernel(classic.filter, shape.height, shape.width)));
    }
}

void FilterEditor::draw_bias(Frame& frame, Rect row, const Subject& subject) {
    Ui& ui = frame.ui;
    if (ui.button("edit.restore", row.cut_right(std::floor((row.width - ui.px(6)) / 2), ui.px(6)),
                  {"Restore the filter", "Back to the weights that it learned"},
                  subject.is_edited()))
        subject.restore();
    if (!subject.filters.has_bias()) {
        ui.text(row, "No bias", Font::Small, ui.colours.muted);
        return;
    }
    row.cut_left(ui.text(row, "Bias", Font::Small, ui.colours.muted), ui.px(6));
    if (const std::optional<float> bias =
            ui.number_field("edit.bias", row, subject.value(WeightId::kBias)))
        frame.document.edit_weights({{subject.id(WeightId::kBias), *bias}});
}

void FilterEditor::draw_typed_cell(Frame& frame, const Cells& cells, const Subject& subject) {
    Ui& ui = frame.ui;
    const int tap = typed_cell_.value();
    const Rect cell = cells.cell(tap);
    const float width = std::max(cell.width, ui.px(76));
    const Rect field{std::round(std::max(cell.centre().x - width / 2, cells.rect.left)),
                     std::round(cell.centre().y - ui.px(12)), width, ui.px(24)};
    const bool is_new = std::exchange(takes_focus_, false);
    ui.outline(field, ui.colours.accent, 2, kRounding);
    const std::optional<float> typed =
        ui.number_field("edit.value", field, static_cast<float>(subject.cells()[tap]), is_new);
    if (typed) subject.set_cell(tap, *typed);
    if (typed || (!is_new && !ui.is_editing("edit.value"))) typed_cell_.reset();
}

void FilterEditor::draw_cells(Frame& frame, const Cells& cells, const Subject& subject) {
    Ui& ui = frame.ui;
    // The field comes first, so that it gets the clicks on it.
    if (typed_cell_ >= subject.taps()) typed_cell_.reset();
    if (typed_cell_) draw_typed_cell(frame, cells, subject);
    const Touch touch = ui.area("edit.cells", cells.rect, paints_);
    const int tap = cells.under_cursor();
    if (paints_ && ImGui::IsItemActive()) {
        if (cells.rect.contains(from_imgui(ImGui::GetMousePos())))
            subject.set_cell(tap, ImGui::IsMouseDown(ImGuiMouseButton_Right) ? 0 : brush_);
    } else if (touch.hovered && !typed_cell_) {
        ui.outline(cells.cell(tap), ui.colours.text, 1);
        ui.tooltip(fmt::format("{:.6g}", subject.cells()[tap]),
                   paints_ ? "Drag to paint; the right button makes it zero."
                           : "Click to type another value.");
    }
    if (paints_ || !touch.clicked) return;
    typed_cell_ = tap;
    takes_focus_ = true;
}

void FilterEditor::draw(Frame& frame, Rect area, Rect bar, const FilterPictures& filters) {
    Ui& ui = frame.ui;
    const MapLayout shape{1, filters.shape().height, filters.shape().width};
    const float room = area.width - ui.px(kToolsWidth + 20);
    const float cell = std::max(
        std::floor(std::min({room / shape.width, area.height / shape.height, ui.px(kLargestCell)})),
        1.0F);
    area.cut_left(std::round((room - cell * shape.width) / 2));
    Rect place = area.cut_left(cell * shape.width, ui.px(20));
    const Cells cells{place.cut_top(cell * shape.height), shape};
    Rect column = area.cut_left(ui.px(kToolsWidth));

    if (filters.shape().channels > 1) draw_kernel_choice(frame, cut_tool_row(ui, column), filters);
    const Subject subject{
        frame.document, filters, frame.selection.channel(),
        kernel == kAllColours ? std::vector{0, 1, 2} : std::vector{kernel.value()}};
    draw_tool(ui, cut_tool_row(ui, column));
    draw_classics(frame, column, subject);
    draw_bias(frame, cut_tool_row(ui, column), subject);

    const std::vector<double> values = subject.cells();
    const ColourScale scale = scale_for(values, frame.settings.theme);
    draw_numbers(ui, cells, values, scale);
    ui.outline(cells.rect, ui.colours.line, 1);
    draw_cells(frame, cells, subject);
    if (ui.button("edit.save", bar.cut_left(ui.px(116), ui.px(kGap)),
                  {"Save as ONNX…", "The whole network, with your edits (Ctrl+Shift+M)"},
                  frame.commands.can_run("model.save")))
        frame.commands.run("model.save");
    draw_colour_bar(ui, bar, scale);
}

}  // namespace convscope::app
