#include "app/views/arithmetic/arithmetic_view.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/views/arithmetic/term_views.hpp"
#include "app/widgets/network/layer_header.hpp"
#include "app/widgets/number_grid.hpp"
#include "engine/render/pictures.hpp"

namespace convscope::app {
namespace {

constexpr float kTallyWidth = 236;
constexpr float kTallyLine = 22;

constexpr std::array<std::string_view, 2> kDirectionNames{"forward", "backward"};
constexpr std::array<Segment, 2> kDirections{
    {{"forward", "Forward", "How one value is computed"},
     {"backward", "Backward",
      "Backpropagation: the chain rule for one weight, and the step that training takes"}}};

/// One channel of a tensor, or all of a vector, with a caption.
struct Place {
    Cells cells;
    TensorId tensor;
    int channel;
    bool is_vector;

    Rect cell_of(const Unit& unit) const {
        return cells.cell(is_vector ? unit.channel : unit.position);
    }
};

Place draw_place(Frame& frame, Rect area, std::string_view role, const Unit& unit) {
    Ui& ui = frame.ui;
    const MapLayout layout = frame.scene.layout(unit.tensor);
    Rect heading = area.cut_top(ui.px(14), ui.px(4));
    heading.cut_left(ui.text(heading, role, Font::Caption, ui.colours.muted), ui.px(6));
    const std::string name = telling_name(frame.scene, unit.tensor);
    std::string words =
        layout.is_vector() ? name : fmt::format("{}, channel {}", name, unit.channel);
    if (!layout.is_vector() && ui.text_width(words, Font::Small) > heading.width)
        words = fmt::format("{}[{}]", name, unit.channel);
    ui.text(heading, words, Font::Small, ui.colours.muted);
    const MapLayout shape = layout.is_vector() ? square_layout(layout.channels) : layout;
    const ChannelTile tile{unit.channel, fit_map(area, shape)};
    if (layout.is_vector()) {
        frame.maps.thumbnail(ui, unit.tensor, area);
    } else {
        frame.maps.channels(ui, unit.tensor, {&tile, 1});
    }
    ui.outline(tile.rect, ui.colours.line, 1);
    return {{tile.rect, shape}, unit.tensor, unit.channel, layout.is_vector()};
}

void draw_sources(Frame& frame, const Rect& area, const Part& part, bool is_window) {
    std::vector<Unit> sources;
    for (const Term& term : part.terms) {
        if (term.source) sources.push_back(*term.source);
    }
    if (sources.empty()) return;
    const Place place = draw_place(frame, area, "FROM", sources.front());
    if (is_window) {
        const Point first = place.cell_of(sources.front()).origin();
        const Point size = place.cell_of(sources.back()).end() - first;
        frame_cell(frame.ui, {first.x, first.y, size.x, size.y});
        return;
    }
    for (const Unit& source : sources) {
        if (source.tensor == place.tensor && (place.is_vector || source.channel == place.channel))
            frame.ui.outline(place.cell_of(source), IM_COL32(120, 225, 255, 255), 1);
    }
}

void draw_target(Frame& frame, const Rect& area, const Unit& unit) {
    const Place place = draw_place(frame, area, "TO", unit);
    frame_cell(frame.ui, place.cell_of(unit));
    const Touch touch = frame.ui.area("arithmetic.target", place.cells.rect);
    if (ImGui::IsItemActive()) {
        const int cell = place.cells.under_cursor();
        frame.selection.go_to(place.is_vector ? Unit{unit.tensor, cell, 0}
                                              : Unit{unit.tensor, unit.channel, cell});
    } else if (touch.hovered) {
        frame.ui.tooltip({}, "Click or drag to choose another value (Ctrl+arrows).");
    }
}

void draw_tally(Ui& ui, Rect area, const ValueBreakdown& breakdown) {
    const auto line = [&](std::string_view label, double value, Font font, Colour colour) {
        Rect row = area.cut_top(ui.px(kTallyLine));
        row.cut_right(ui.text(row, fmt::format("{:.6g}", value), font, colour, Align::Right),
                      ui.px(6));
        ui.text(row, label, Font::Small, ui.colours.muted);
    };
    ui.heading(area.cut_top(ui.px(14), ui.px(4)), "TALLY");
    for (const auto& [label, value] : breakdown.lines)
        line(label, value, Font::Body, ui.colours.text);
    const Rect rule = area.cut_top(ui.px(7));
    ui.line({rule.left, rule.centre().y}, {rule.right(), rule.centre().y}, ui.colours.faint);
    line("Result", breakdown.result, Font::Title, ui.colours.accent);
    if (ui.area("arithmetic.stored", {area.left, area.top, area.width, ui.px(kTallyLine)})
            .hovered) {
        ui.tooltip({},
                   "The result is worked out afresh in double precision. The kernel rounds at "
                   "every step, so its last digits may differ.");
    }
    line("The tensor holds", breakdown.stored, Font::Body, ui.colours.muted);
}

/// The formula goes at the top of `below` if the row has no room for it.
void draw_heading(Frame& frame, Rect row, Rect& below, const Unit& unit,
                  const ValueBreakdown& breakdown, bool is_sliding) {
    Ui& ui = frame.ui;
    const Choice slide = is_sliding ? Choice{"Stop", "Stay on this value (Space)"}
                                    : Choice{"Slide", "Move on from value to value (Space)"};
    if (ui.button("arithmetic.slide", row.cut_right(ui.px(58), ui.px(kGap)), slide))
        frame.commands.run("run.toggle");
    row.cut_left(ui.text(row, unit_title(frame.scene, unit), Font::Strong, ui.colours.text),
                 ui.px(12));
    if (ui.text_width(breakdown.formula, Font::Small) > row.width)
        row = {below.left, below.cut_top(ui.px(12)).top - ui.px(8), below.width, ui.px(16)};
    ui.text_or_tip("explanation", row, breakdown.formula, Font::Small, ui.colours.muted);
}

}  // namespace

ArithmeticView::ArithmeticView(const ViewContext& context) : context_(context) {
    const auto opening = [this](Direction direction) {
        return [this, direction] {
            direction_ = direction;
            context_.commands.run("view.arithmetic");
        };
    };
    context.commands.add({.id = "arithmetic.forward", .run = opening(Direction::Forward)});
    context.commands.add({.id = "arithmetic.backward", .run = opening(Direction::Backward)});
}

float ArithmeticView::least_height() const {
    constexpr float kHeading = 40;
    return kHeading + (direction_ == Direction::Backward ? BackwardSide::kLeastHeight : 0);
}

void ArithmeticView::update(bool is_shown) {
    if (!is_shown || direction_ == Direction::Backward) slide(false);
    backward_.update(is_shown && direction_ == Direction::Backward);
}

void ArithmeticView::on_new_model() {
    slide(false);
    backward_.on_new_model();
}

void ArithmeticView::save(SavedFields& fields, std::vector<SavedPart>& /*parts*/,
                          bool /*is_shown*/) {
    fields.values["slides"] = is_sliding_;
    fields.set_choice("direction", kDirectionNames, direction_);
    backward_.save(fields);
}

void ArithmeticView::restore(const SavedFields& fields, bool is_shown) {
    slide(is_shown && fields.get<bool>("slides").value_or(false));
    direction_ = fields.choice("direction", kDirectionNames, Direction::Forward);
    backward_.restore(fields);
}

void ArithmeticView::slide(bool slides) {
    is_sliding_ = slides;
    if (!slides) return timer_.cancel();
    timer_.start(std::chrono::milliseconds(300), [this] {
        context_.selection.move_unit(0, 1);
        slide(true);
    });
}

std::function<void()> ArithmeticView::playback(Playback action, bool is_shown) {
    if (action != Playback::Toggle || !is_shown || direction_ == Direction::Backward)
        return nullptr;
    return [this] { slide(!is_sliding_); };
}

std::optional<Animation> ArithmeticView::animation() {
    constexpr int kMostFrames = 48;
    Selection& selection = context_.selection;
    const int places = selection.layout().plane();
    if (direction_ == Direction::Backward || places < 2 || selection.layout().channels == 0)
        return std::nullopt;
    return Animation{
        std::min(places, kMostFrames), 0.3,
        [this, &selection, places, first = selection.unit()](int frame) {
            slide(false);
            selection.go_to({first.tensor, first.channel, (first.position + frame) % places});
        },
        [&selection, before = selection.place()] { selection.return_to(before); }};
}

void ArithmeticView::follow(const Frame& frame) {
    const Unit unit = frame.selection.unit();
    if (snapshot_.lock() == frame.scene.snapshot && unit_ == unit) return;
    breakdown_ = break_down(*frame.scene.snapshot, unit, frame.scene.edits.ablations);
    const std::vector<Part>& parts = breakdown_.parts;
    // A sliding window stays on its input channel.
    if (!unit_ || unit_->tensor != unit.tensor || unit_->channel != unit.channel ||
        part_ >= std::ssize(parts)) {
        const auto size = [](const Part& part) { return std::abs(part.sum); };
        part_ = static_cast<int>(std::ranges::max_element(parts, {}, size) - parts.begin());
    }
    snapshot_ = frame.scene.snapshot;
    unit_ = unit;
}

void ArithmeticView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    if (frame.selection.layout().channels == 0) {
        draw_layer_sentence(frame, area);
        return draw_message(ui, area, "This tensor is empty.");
    }
    area.cut_top(ui.px(6));
    Rect heading = area.cut_top(ui.px(kControlHeight), ui.px(10));
    ui.segments("arithmetic.direction",
                heading.cut_right(ui.segments_width(kDirections), ui.px(kGap)), kDirections,
                direction_);
    if (const int step = ui.stepper("channel", heading, "channel (Up, Down)",
                                    frame.selection.layout().channels > 1)) {
        frame.selection.step_channel(step);
    }
    if (direction_ == Direction::Backward) return backward_.draw(frame, heading, area);
    draw_forward(frame, heading, area);
}

void ArithmeticView::draw_forward(Frame& frame, const Rect& heading, Rect area) {
    using enum ValueBreakdown::Kind;
    Ui& ui = frame.ui;
    const Unit unit = frame.selection.unit();
    follow(frame);
    draw_heading(frame, heading, area, unit, breakdown_, is_sliding_);

    const float half = std::floor((area.height - ui.px(kPadding)) / 2);
    const float side = std::max(std::min(half - ui.px(18), area.width / 4), ui.px(100));
    Rect places = area.cut_left(side, ui.px(20));
    const Rect from = places.cut_top(std::min(half, side + ui.px(18)), ui.px(kPadding));
    if (!breakdown_.parts.empty())
        draw_sources(frame, from, breakdown_.parts[part_],
                     breakdown_.kind == Filter || breakdown_.kind == Window);
    draw_target(frame, places.cut_top(from.height), unit);

    if (breakdown_.kind == Filter) {
        const float tally =
            ui.px(25 + kTallyLine * (2 + static_cast<float>(breakdown_.lines.size())));
        const float grids = std::min(area.height - tally - ui.px(kPadding), area.width / 3);
        draw_products(frame, area.cut_top(grids, ui.px(kPadding)), breakdown_, part_);
    }
    if (breakdown_.kind == Window)
        area.width =
            std::min(area.width, window_side(ui, area, breakdown_) + ui.px(kTallyWidth + 28));
    draw_tally(ui, area.cut_right(ui.px(kTallyWidth), ui.px(28)), breakdown_);
    if (breakdown_.kind == Filter) part_ = draw_channel_sums(frame, area, breakdown_, part_);
    if (breakdown_.kind == Window) draw_window(frame, area, breakdown_);
    if (breakdown_.kind == Table) draw_term_table(frame, area, breakdown_);
    if (breakdown_.kind == Curve) draw_curve(frame, area, breakdown_);
}

template <>
ViewType describe_view<struct ArithmeticTag>() {
    std::vector<SavedField> fields = BackwardSide::fields();
    fields.push_back({"slides", SavedField::Type::Flag});
    fields.push_back(
        {"direction", SavedField::Type::Choice, {kDirectionNames.begin(), kDirectionNames.end()}});
    return {.id = "arithmetic",
            .title = "Arithmetic",
            .menu_label = "Arithmetic of one value",
            .key = "8",
            .tip = "The arithmetic behind one value, or one weight's gradient, in the real numbers",
            .shows_channel = false,
            .shows_timings = false,
            .fields = std::move(fields),
            .make = make_view<ArithmeticView>};
}

}  // namespace convscope::app
