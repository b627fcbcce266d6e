#include "app/views/arithmetic/backward_cards.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/widgets/network/layer_cell.hpp"
#include "engine/graph/description.hpp"
#include "engine/graph/structure.hpp"

namespace convscope::app {
namespace {

constexpr float kCardHeading = 20;

std::string with_minus_sign(const std::string& number) {
    return number.starts_with('-') ? "−" + number.substr(1) : number;
}

void draw_logit_row(Frame& frame, Rect row, const ClassLoss::Logit& logit, float cell) {
    Ui& ui = frame.ui;
    const std::string name = frame.scene.model().label(logit.class_index);
    const Touch touch =
        ui.row(fmt::format("backward.class.{}", logit.class_index), row, logit.target == 1);
    if (touch.hovered) ui.tooltip(name, "Click to make this the true class.");
    if (touch.clicked) frame.selection.class_index = logit.class_index;
    row.cut_right(ui.px(4));
    row.cut_left(ui.px(4));
    ui.text(row.cut_right(cell), with_minus_sign(format_value(logit.gradient)), Font::Small,
            logit.gradient < 0 ? ui.colours.conv : ui.colours.dense, Align::Right);
    ui.text(row.cut_right(cell), format_value(logit.target).substr(0, 1), Font::Small,
            ui.colours.text, Align::Centre);
    ui.text(row.cut_right(cell - ui.px(12)), format_value(logit.probability), Font::Small,
            ui.colours.text, Align::Right);
    ui.text(row, name, Font::Small, ui.colours.text);
}

/// What the layer that makes `tensor` does to a gradient on its way back.
std::string_view backward_sentence(const Graph& graph, TensorId tensor) {
    const Operator& op = graph.producer(tensor)->op;
    if (has_filters(op))
        return "From here it goes back through the same weights as the input came.";
    if (is_one_of<op::Relu>(op)) return "A ReLU lets it through only where its input was positive.";
    if (is_one_of<op::MaxPool>(op))
        return "A max pool hands it to the largest input of each window.";
    const auto* binary = std::get_if<op::Binary>(&op);
    if (binary && binary->arithmetic == kernels::Arithmetic::Add)
        return "A sum hands it to both of its inputs.";
    return "From here it is multiplied by this layer's derivative.";
}

void draw_stop(Frame& frame, Rect cell, const ChainRule& rule, int index) {
    Ui& ui = frame.ui;
    const GradientStop& stop = rule.filter->way_back[index];
    const bool is_last = index + 1 == std::ssize(rule.way_back);
    const std::string id = fmt::format("backward.stop.{}", index);
    const Touch touch = ui.area(id, cell);
    draw_grid(frame, id, cell.cut_top(cell.width, ui.px(2)), rule.way_back[index]);
    const Rect name{cell.left - ui.px(7), cell.top, cell.width + ui.px(14), ui.px(16)};
    ui.text(name, caption_within(frame, stop.tensor, name.width), Font::Caption,
            is_last ? ui.colours.accent : ui.colours.text, Align::Centre);
    if (!touch.hovered) return;
    const bool is_map = !frame.scene.layout(stop.tensor).is_vector();
    ui.tooltip(fmt::format("∂L/∂{}{}", frame.scene.label(stop.tensor),
                           is_map ? fmt::format(", channel {}", stop.channel) : ""),
               fmt::format("How the loss changes with each of these values: it rises with the "
                           "orange ones, and falls with the blue. {}",
                           is_last ? "This is where the weight acts."
                                   : backward_sentence(frame.scene.graph(), stop.tensor)));
}

std::string terms_written_out(const Ui& ui, const ChainRule& rule, float width) {
    std::string sum;
    int written = 0;
    const auto ending = [&](int count) {
        return count < rule.non_zero_terms ? fmt::format(" + {} more", rule.non_zero_terms - count)
                                           : "";
    };
    for (const int position : rule.largest_terms) {
        const std::string longer =
            fmt::format("{}{}({} × {})", sum, written == 0 ? "= " : " + ",
                        with_minus_sign(format_value(rule.factors[0]->values[position])),
                        with_minus_sign(format_value(rule.factors[1]->values[position])));
        if (written > 0 && ui.text_width(longer + ending(written + 1), Font::Small) > width) break;
        sum = longer;
        ++written;
    }
    return written == 0 ? "Every term is zero, so this input teaches this weight nothing."
                        : sum + ending(written);
}

void draw_factors(Frame& frame, Rect area, const ChainRule& rule) {
    constexpr std::array<std::string_view, 3> kNames{"∂L/∂y", "x, which w met", "Products"};
    Ui& ui = frame.ui;
    const float sign = ui.px(22);
    const float side = std::floor(std::min((area.width - 2 * sign) / 3, area.height - ui.px(18)));
    std::vector<Cells> grids;
    std::optional<int> hovered;
    for (int i = 0; i < 3; ++i) {
        Rect column = area.cut_left(side);
        ui.text(column.cut_top(ui.px(16), ui.px(2)), kNames[i], Font::Small, ui.colours.muted);
        column.height = side;
        const std::string id = fmt::format("backward.factor.{}", i);
        grids.push_back(draw_grid(frame, id, column, rule.factors[i]));
        if (ui.area(id, grids.back().rect).hovered) hovered = grids.back().under_cursor();
        if (i == 2) break;
        ui.text({area.cut_left(sign).left, column.top, sign, side}, i == 0 ? "×" : "=", Font::Title,
                ui.colours.muted, Align::Centre);
    }
    if (!hovered) return;
    for (const Cells& cells : grids) ui.outline(cells.cell(*hovered), ui.colours.text, 1);
    const auto factor = [&](int i) { return format_precisely(rule.factors[i]->values[*hovered]); };
    ui.tooltip(fmt::format("{} × {} = {}", factor(0), factor(1), factor(2)),
               unit_title(frame.scene, {rule.filter->layer, rule.filter->channel, *hovered}) +
                   ". There y = w × x + the other terms, so ∂y/∂w is x.");
}

std::string_view step_remark(const WeightStep& step, double loss, std::optional<double> after) {
    if (loss < 0.01)
        return "The network is already sure of this class, so it has little to learn. Try another "
               "true class.";
    if (!after || step.gradient == 0) return "";
    if (*after > loss * (1 + 1e-5)) return "The step overshoots: the learning rate is too large.";
    if (std::abs(step.predicted_change()) < 1e-5 * loss)
        return "So small a change is blurred by rounding. Try a larger learning rate.";
    return "Training takes such a step for every weight at once, averaged over a batch of inputs.";
}

}  // namespace

std::string format_precisely(double value, int digits) {
    return with_minus_sign(fmt::format("{:.{}g}", value + 0.0, digits));
}

void draw_loss(Frame& frame, Rect area, const ChainRule& rule) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();
    const int classes = model.class_count();
    Rect heading = area.cut_top(ui.px(kCardHeading), ui.px(2));
    if (const int step = ui.stepper("backward.class", heading, "true class", classes > 1))
        frame.selection.class_index = (rule.filter->true_class + step + classes) % classes;
    heading.cut_left(ui.text(heading, "1  LOSS", Font::Caption, ui.colours.muted), ui.px(10));
    ui.text_or_tip("backward.true", heading, "True class: " + model.label(rule.filter->true_class),
                   Font::Small, ui.colours.text);

    const float cell = ui.px(60);
    Rect names = area.cut_top(ui.px(16));
    names.cut_right(ui.px(4));
    ui.text(names.cut_right(cell), "= ∂L/∂logit", Font::Tiny, ui.colours.muted, Align::Right);
    ui.text(names.cut_right(cell), "− one-hot", Font::Tiny, ui.colours.muted, Align::Centre);
    ui.text(names, "probability p", Font::Tiny, ui.colours.muted, Align::Right);
    const float line = std::min(std::floor((area.height - ui.px(24)) / 4), ui.px(24));
    for (const ClassLoss::Logit& logit : rule.listed)
        draw_logit_row(frame, area.cut_top(line), logit, cell);

    area.cut_top(ui.px(2));
    Rect result = area.cut_top(ui.px(22));
    result.cut_right(ui.text(result, "L = " + format_precisely(rule.filter->loss.value, 6),
                             Font::Strong, ui.colours.text, Align::Right),
                     ui.px(6));
    ui.text_or_tip("backward.loss", result,
                   rule.filter->loss.is_softmax ? "Cross-entropy, −ln p(true)"
                                                : "Cross-entropy of each sigmoid",
                   Font::Small, ui.colours.muted);
}

void draw_way_back(Frame& frame, Rect area, const ChainRule& rule) {
    Ui& ui = frame.ui;
    ui.heading(area.cut_top(ui.px(kCardHeading)), "2  BACKPROPAGATION");
    ui.text_or_tip("backward.way", area.cut_top(ui.px(18), ui.px(8)),
                   fmt::format("The gradient goes back, layer by layer, to y: the output of {}.",
                               telling_name(frame.scene, rule.filter->layer)),
                   Font::Small, ui.colours.muted);
    const float arrow = ui.px(16);
    const auto all = static_cast<int>(rule.way_back.size());
    const int count =
        std::min(all, std::max(static_cast<int>((area.width + arrow) / ui.px(60)), 2));
    const float side =
        std::floor(std::min((area.width + arrow) / count - arrow, area.height - ui.px(18)));
    for (int place = 0; place < count; ++place) {
        // Where room is short, the middle of the way is left out.
        const int index = place < count / 2 ? place : all - count + place;
        if (place > 0) {
            const bool jumps =
                (place == count / 2 && count < all) || rule.filter->way_back[index].left_out > 0;
            ui.text({area.cut_left(arrow).left, area.top, arrow, side}, jumps ? "…" : "→",
                    Font::Small, ui.colours.muted, Align::Centre);
        }
        draw_stop(frame, area.cut_left(side), rule, index);
    }
}

std::optional<int> draw_weight_picker(Frame& frame, Rect area, const ChainRule& rule) {
    Ui& ui = frame.ui;
    const auto all = static_cast<int>(rule.filter->weights.size());
    const auto shown = static_cast<int>(rule.kernel->values.size());
    std::optional<int> chosen;
    Rect heading = area.cut_top(ui.px(kCardHeading), ui.px(2));
    if (const int step =
            shown < all ? ui.stepper("backward.kernel", heading, "input channel", true) : 0)
        chosen = (rule.weight + step * shown + all) % all;
    ui.heading(heading, "THE WEIGHT");
    ui.text(area.cut_top(ui.px(16), ui.px(2)), Ui::advice("Click to choose w"), Font::Small,
            ui.colours.muted);
    area.width = area.height = std::min(area.width, area.height);
    const Cells cells = draw_grid(frame, "backward.kernel", area, rule.kernel);
    frame_cell(ui, cells.cell(rule.weight - rule.first_in_kernel));
    const Touch touch = ui.area("backward.weights", cells.rect);
    const int pointed = rule.first_in_kernel + std::min(cells.under_cursor(), shown - 1);
    if (ImGui::IsItemActive()) return pointed;
    if (touch.hovered)
        ui.tooltip("w = " + format_precisely(rule.filter->weights[pointed]),
                   "∂L/∂w = " + format_precisely(rule.filter->gradients[pointed]));
    return chosen;
}

void draw_chain_rule(Frame& frame, Rect area, const ChainRule& rule) {
    Ui& ui = frame.ui;
    const std::size_t positions = rule.filter->output_gradient.size();
    ui.heading(area.cut_top(ui.px(kCardHeading), ui.px(2)), "3  CHAIN RULE");
    const float room = std::min(area.height - ui.px(70), (area.width - ui.px(44)) / 3 + ui.px(18));
    draw_factors(frame, area.cut_top(room, ui.px(6)), rule);
    ui.text_or_tip("backward.sum", area.cut_top(ui.px(20)),
                   positions == 1 ? "∂L/∂w = ∂L/∂y × x"
                                  : fmt::format("∂L/∂w = sum of ∂L/∂y × x over the {} that share w",
                                                counted(positions, "position")),
                   Font::Small, ui.colours.muted);
    const Rect terms = area.cut_top(ui.px(20));
    ui.text_or_tip("backward.terms", terms, terms_written_out(ui, rule, terms.width), Font::Small,
                   ui.colours.text);
    ui.text(area.cut_top(ui.px(24)), "= " + format_precisely(rule.gradient()), Font::Title,
            ui.colours.accent);
}

void draw_step(Ui& ui, Rect area, const WeightStep& step, double loss,
               std::optional<double> loss_after) {
    const float height =
        std::clamp(std::floor((area.height - ui.px(64)) / 6), ui.px(19), ui.px(26));
    const auto line = [&](std::string_view label, const std::string& value, Font font) {
        Rect row = area.cut_top(height);
        const Colour colour = font == Font::Strong ? ui.colours.accent : ui.colours.text;
        row.cut_right(ui.text(row, value, font, colour, Align::Right), ui.px(6));
        ui.text(row, label, Font::Small, ui.colours.muted);
    };
    line("w", format_precisely(step.before, 6), Font::Small);
    line("− learning rate × ∂L/∂w", format_precisely(-step.rate * step.gradient), Font::Small);
    line("= new weight w′", format_precisely(step.after(), 6), Font::Strong);
    const Rect rule = area.cut_top(ui.px(7));
    ui.line({rule.left, rule.centre().y}, {rule.right(), rule.centre().y}, ui.colours.line);
    if (ui.area("backward.change", {area.left, area.top, area.width, 3 * height}).hovered) {
        ui.tooltip("ΔL ≈ ∂L/∂w × (w′ − w)",
                   "The gradient predicts the change in the loss, for a small step. The actual "
                   "change comes from running the network again with only this weight changed.");
    }
    line("Predicted change in L", format_precisely(step.predicted_change()), Font::Small);
    line("Actual change", loss_after ? format_precisely(*loss_after - loss) : "…", Font::Small);
    line("New loss", loss_after ? format_precisely(*loss_after, 6) : "…", Font::Strong);
    area.cut_top(ui.px(6));
    const std::string_view remark = step_remark(step, loss, loss_after);
    if (ui.paragraph_size(remark, Font::Small, area.width).y <= area.height)
        ui.paragraph(area, remark, Font::Small, ui.colours.muted);
}

}  // namespace convscope::app
