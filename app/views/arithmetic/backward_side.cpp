#include "app/views/arithmetic/backward_side.hpp"

#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/views/arithmetic/backward_cards.hpp"
#include "app/widgets/network/layer_header.hpp"

namespace convscope::app {
namespace {

constexpr std::array kRates{1e-4F, 3e-4F, 1e-3F, 3e-3F, 0.01F, 0.03F,
                            0.1F,  0.3F,  1.0F,  3.0F,  10.0F};
constexpr double kLargestRate = 1e6;

// In points.
constexpr float kTopRow = 134;

std::string weight_place(const Scene& scene, const ChainRule& rule) {
    const Filters filters = Filters::of(scene.graph(), rule.filter->layer).value();
    const auto [kernel, tap] = std::div(rule.weight, rule.filter_shape.plane());
    const auto [row, column] = std::div(tap, rule.filter_shape.width);
    const std::string source =
        fmt::format("The weight on {} {} of {}",
                    scene.layout(filters.source()).is_vector() ? "unit" : "channel",
                    filters.source_channel(rule.filter->channel, kernel),
                    telling_name(scene, filters.source()));
    return rule.filter_shape.is_vector()
               ? source
               : fmt::format("{}, at row {}, column {}", source, row, column);
}

}  // namespace

BackwardSide::BackwardSide(const ViewContext& context) : context_(context) {
    context.commands.add({.id = "arithmetic.step",
                          .run = [this] { take_step(); },
                          .is_enabled = [this] { return can_step(); }});
}

std::vector<SavedField> BackwardSide::fields() {
    return {{"weight", SavedField::Type::Number}, {"learning_rate", SavedField::Type::Real}};
}

void BackwardSide::save(SavedFields& fields) const {
    if (weight_) fields.values["weight"] = *weight_;
    fields.values["learning_rate"] = rate_;
}

void BackwardSide::restore(const SavedFields& fields) {
    weight_ = fields.get<int>("weight");
    weight_for_.reset();
    rate_ = std::clamp(fields.get<double>("learning_rate").value_or(kUsualRate), 0.0, kLargestRate);
}

void BackwardSide::on_new_model() {
    update(false);
    checked_.reset();
    weight_.reset();
    weight_for_.reset();
}

WeightStep BackwardSide::step() const {
    return {filter()->weights[rule_.weight], rule_.gradient(), rate_};
}

void BackwardSide::follow_selection() {
    const Model& model = context_.document.scene()->model();
    const TensorId tensor = context_.selection.layer();
    if (std::exchange(checked_, tensor) != tensor) {
        obstacle_ = gradient_obstacle(model, tensor);
        layer_ = obstacle_ ? tensor : Filters::of(*model.graph, tensor).value().layer();
    }
    const std::pair chosen(layer_, context_.selection.channel());
    if (std::exchange(weight_for_, chosen).value_or(chosen) != chosen) weight_.reset();
}

void BackwardSide::follow_gradient() {
    const std::shared_ptr<const FilterGradient>& latest = tasks_.gradient();
    if (!latest || latest->layer != layer_) {
        rule_ = {};
        return;
    }
    if (weight_ && (*weight_ < 0 || *weight_ >= std::ssize(latest->weights))) weight_.reset();
    if (latest == rule_.filter && weight_.value_or(steepest_) == rule_.weight) return;
    steepest_ = latest->steepest_weight();
    rule_ = chain_rule_for(context_.document.scene()->graph(), latest, weight_.value_or(steepest_));
}

void BackwardSide::update(bool is_shown) {
    const Scene& scene = *context_.document.scene();
    if (is_shown) follow_selection();
    if (!is_shown || obstacle_ || scene.prompt || scene.top.empty()) {
        rule_ = {};
        return tasks_.reset();
    }
    follow_gradient();
    if (filter()) tasks_.request_trial(rule_.weight, step().after());
    tasks_.request_gradient(layer_, context_.selection.channel(),
                            context_.selection.class_index.value_or(scene.top.front().index));
}

bool BackwardSide::can_step() const {
    return filter() != nullptr && !tasks_.is_running() && !context_.document.is_waiting() &&
           std::isfinite(step().after()) && step().after() != step().before;
}

void BackwardSide::take_step() {
    // The next step is on the same weight and for the same class, whatever this one changes.
    weight_ = rule_.weight;
    context_.selection.class_index = filter()->true_class;
    context_.document.edit_weights({{weight(), step().after()}});
}

void BackwardSide::draw_title(Frame& frame, Rect row) const {
    Ui& ui = frame.ui;
    const Scene& scene = frame.scene;
    const std::string title =
        fmt::format("{} {} of {}", scene.layout(layer_).is_vector() ? "Unit" : "Filter",
                    filter()->channel, telling_name(scene, layer_));
    row.cut_left(ui.text(row, title, Font::Strong, ui.colours.text), ui.px(12));
    ui.text_or_tip("explanation", row, weight_place(scene, rule_), Font::Small, ui.colours.muted);
}

void BackwardSide::draw_step_card(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    Rect heading = area.cut_top(ui.px(20), ui.px(4));
    if (ui.main_button("backward.step", heading.cut_right(ui.px(104), ui.px(kGap)), "Take the step",
                       frame.commands.can_run("arithmetic.step")))
        frame.commands.run("arithmetic.step");
    ui.heading(heading, "4  THE STEP");
    const Rect row = area.cut_top(ui.px(kControlHeight), ui.px(6));
    const auto shown = static_cast<float>(rate_);
    const float chosen = ui.slider("backward.rate", row, {fmt::format("Learning rate {:g}", rate_)},
                                   shown, {.high = kLargestRate, .notches = kRates});
    // Through its digits, so that 0.3 is saved as 0.3.
    if (chosen != shown) rate_ = std::stod(fmt::format("{}", chosen));
    draw_step(ui, area, step(), filter()->loss.value, loss_after());
}

void BackwardSide::draw_cards(Frame& frame, Rect area) {
    const Ui& ui = frame.ui;
    const float gap = ui.px(20);
    const float spare = std::clamp(area.height - ui.px(kLeastHeight), 0.0F, ui.px(200));
    Rect top =
        area.cut_top(ui.px(kTopRow) + std::round(spare / 5), ui.px(5) + std::round(spare / 25));
    ui.line(area.origin(), {area.right(), area.top}, ui.colours.line);
    area.cut_top(ui.px(7) + std::round(spare / 25));
    draw_loss(frame, top.cut_left(ui.px(264), gap), rule_);
    draw_way_back(frame, top, rule_);
    if (const std::optional<int> chosen =
            draw_weight_picker(frame, area.cut_left(std::round(area.width * 0.2F), gap), rule_))
        weight_ = chosen;
    draw_step_card(frame, area.cut_right(ui.px(224), gap));
    draw_chain_rule(frame, area, rule_);
}

void BackwardSide::draw(Frame& frame, const Rect& heading, const Rect& area) {
    Ui& ui = frame.ui;
    follow_selection();
    follow_gradient();
    if (obstacle_) return draw_message(ui, area, *obstacle_);
    if (frame.scene.top.empty())
        return draw_message(ui, area, "There is no prediction for this input, and so no loss.");
    if (!tasks_.error().empty()) return draw_message(ui, area, tasks_.error());
    if (!filter()) return draw_message(ui, area, "Backpropagating…");
    draw_title(frame, heading);
    if (area.height >= ui.px(kLeastHeight)) return draw_cards(frame, area);
    ui.scrolling("backward", area, {area.width, ui.px(kLeastHeight)},
                 [&](Rect content) { draw_cards(frame, content); });
}

}  // namespace convscope::app
