#include "app/views/distort/distort_view.hpp"

#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/widgets/plot.hpp"

namespace convscope::app {
namespace {

struct SliderWords {
    std::string_view name;
    std::string_view unit;
    std::string_view tip;
    float per_step = 1;
};

// In DistortionKind's order.
constexpr std::array<SliderWords, 7> kSliders{{
    {"Shift x", " px", "Shift the input sideways."},
    {"Shift y", " px", "Shift the input up or down."},
    {"Rotate", "°", "Rotate the input clockwise."},
    {"Zoom", "%", "Make the input larger or smaller."},
    {"Blur", " px", "Blur the input with a Gaussian of this standard deviation.", 0.1F},
    {"Noise", "/255", "Add Gaussian noise of this standard deviation."},
    {"Adversarial (FGSM)", "/255",
     "An adversarial attack (FGSM): move every pixel by this much, in the direction that harms "
     "the top class most."},
}};

const SliderWords& words_for(DistortionKind kind) {
    return kSliders[static_cast<int>(kind)];
}

std::string amount_label(const Distortion& distortion, DistortionKind kind) {
    const SliderWords& words = words_for(kind);
    return fmt::format("{} {:g}{}", words.name, distortion[kind] * words.per_step, words.unit);
}

void set_amount(Frame& frame, DistortionKind kind, int amount) {
    const auto [low, high] = range_of(kind, frame.scene.model());
    Edits edits = frame.document.edits();
    amount = std::clamp(amount, low, high);
    if (std::exchange(edits.distortion[kind], amount) != amount) frame.document.edit(edits);
}

void draw_sliders(Frame& frame, Rect column, DistortionKind& swept) {
    Ui& ui = frame.ui;
    const Distortion now = frame.document.edits().distortion;
    const float pitch = std::min(std::floor(column.height / (kSliders.size() + 1)), ui.px(36));
    for (int i = 0; i < std::ssize(kSliders); ++i) {
        const auto kind = static_cast<DistortionKind>(i);
        const SliderWords& words = kSliders[i];
        const auto [low, high] = range_of(kind, frame.scene.model());
        const Rect place = column.cut_top(pitch - ui.px(kGap), ui.px(kGap));
        const std::string label = amount_label(now, kind);
        const std::string id = fmt::format("distortion.{}", kDistortionNames[i]);
        const float shown = now[kind] * words.per_step;
        const float chosen =
            ui.slider(id, place, {label, words.tip}, shown,
                      {low * words.per_step, high * words.per_step, words.per_step});
        if (ImGui::IsItemActive()) swept = kind;
        if (chosen != shown)
            set_amount(frame, kind, static_cast<int>(std::lround(chosen / words.per_step)));
        if (kind == swept && !ui.is_editing(id)) ui.outline(place, ui.colours.accent, 1, kRounding);
    }
    if (ui.button("distortion.reset", column.cut_top(ui.px(kControlHeight)), {"All to zero"},
                  now != Distortion{})) {
        Edits edits = frame.document.edits();
        edits.distortion = {};
        frame.document.edit(edits);
    }
}

/// In a figure, in place of the sliders.
void draw_distorted_input(Frame& frame, Rect column, DistortionKind swept) {
    Ui& ui = frame.ui;
    if (frame.scene.picture) frame.maps.input(column.cut_top(column.width, ui.px(kGap)));
    const Distortion& now = frame.scene.edits.distortion;
    for (int i = 0; i < std::ssize(kSliders); ++i) {
        const auto kind = static_cast<DistortionKind>(i);
        if (kind == swept || now[kind] != 0)
            ui.text(column.cut_top(ui.px(22)), amount_label(now, kind), Font::Strong,
                    ui.colours.text);
    }
}

std::vector<Series> layer_series(const Frame& frame, const Sweeper& sweeper, float per_step) {
    const Colours& colours = frame.ui.colours;
    const std::array hues{colours.faint, colours.norm,  colours.conv, colours.pool,
                          colours.dense, colours.error, colours.text, colours.accent};
    std::vector<Series> all;
    for (std::size_t i = 0; i < sweeper.layers().size(); ++i) {
        Series& series =
            all.emplace_back(Series{.name = telling_name(frame.scene, sweeper.layers()[i]),
                                    .colour = hues[i % hues.size()]});
        for (const SweepPoint& point : sweeper.points())
            series.points.push_back(
                {point.amount * per_step, static_cast<float>(100 * point.changes[i])});
    }
    return all;
}

/// The classes that lead somewhere, beginning with the one nearest to no distortion. Those that the
/// legend has no room for share one curve: the highest of theirs.
std::vector<Series> class_series(const Frame& frame, const Sweeper& sweeper, float per_step,
                                 float factor) {
    const Model& model = frame.scene.model();
    const Colours& colours = frame.ui.colours;
    const std::array hues{colours.accent,
                          colours.dense,
                          colours.norm,
                          colours.pool,
                          colours.error,
                          colours.text,
                          IM_COL32(226, 112, 200, 255),
                          IM_COL32(84, 112, 240, 255),
                          IM_COL32(170, 180, 50, 255),
                          IM_COL32(160, 110, 76, 255)};
    // Digits have short names, and all ten fit.
    const std::size_t most_named = model.class_count() <= std::ssize(hues) ? hues.size() : 5;
    std::vector<SweepPoint> outwards = sweeper.points();
    std::ranges::stable_sort(outwards, {}, [](const SweepPoint& p) { return std::abs(p.amount); });
    std::vector<int> leaders;
    for (const SweepPoint& point : outwards) {
        const int leader = top_predictions(point.output, model, 1).front().index;
        if (std::ranges::count(leaders, leader) == 0) leaders.push_back(leader);
    }
    std::vector<Series> all;
    for (const int leader : leaders) {
        Series series{.name = model.label(leader),
                      .colour = all.size() < most_named ? hues[all.size()] : colours.faint};
        for (const SweepPoint& point : sweeper.points())
            series.points.push_back(
                {point.amount * per_step, factor * confidence_in(point.output, model, leader)});
        if (all.size() <= most_named) {
            all.push_back(std::move(series));
            continue;
        }
        Series& others = all.back();
        others.name = "other winners";
        for (std::size_t i = 0; i < others.points.size(); ++i)
            others.points[i].y = std::max(others.points[i].y, series.points[i].y);
    }
    return all;
}

}  // namespace

void DistortView::draw_title(Frame& frame, Rect row) {
    frame.ui.text(row, "Distort the input", Font::Title, frame.ui.colours.text);
}

void DistortView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    const Model& model = frame.scene.model();

    const std::string& error = sweeper_.error();
    if (!model.takes_images()) {
        ui.text(area, "This model takes no pictures.", Font::Body, ui.colours.muted, Align::Centre);
        return;
    }
    if (Ui::is_figure()) {
        draw_distorted_input(frame, area.cut_left(std::round(0.28F * area.width), ui.px(20)),
                             swept_);
    } else {
        ui.sentence("explanation", area,
                    error.empty()
                        ? "The plots sweep the outlined slider. A layer that changes little is "
                          "invariant to it."
                        : error,
                    error.empty() ? ui.colours.muted : ui.colours.error);
        area.cut_top(ui.px(10));
        draw_sliders(frame,
                     area.cut_left(std::min(ui.px(170), std::round(area.width / 3)), ui.px(20)),
                     swept_);
    }

    const DistortionKind kind = swept_;
    const SliderWords& words = words_for(kind);
    const auto show = [&](const char* id, const Rect& place, Plot plot) {
        plot.x_name = words.name;
        plot.marker = frame.document.edits().distortion[kind] * words.per_step;
        if (const std::optional<float> x = draw_plot(ui, id, place, plot))
            set_amount(frame, kind, static_cast<int>(std::lround(*x / words.per_step)));
    };
    if (model.gives_classes()) {
        const bool is_score = model.card.output == OutputKind::Scores;
        const float factor = is_score ? 1 : 100;
        show("sweep.classes", area.cut_bottom(std::round(area.height * 0.45F), ui.px(kPadding)),
             {.heading = is_score ? "SCORE" : "PROBABILITY",
              .y_unit = is_score ? "" : "%",
              .series = class_series(frame, sweeper_, words.per_step, factor),
              .ceiling = factor});
    }
    show("sweep.layers", area,
         {.heading = "RELATIVE L2 DISTANCE",
          .y_unit = "%",
          .series = layer_series(frame, sweeper_, words.per_step)});
}

FigureWords DistortView::figure_words() const {
    return {.title = "Invariance to distortion", .failure = sweeper_.error()};
}

std::optional<Animation> DistortView::animation() {
    constexpr int kMostIntervals = 40;
    const DistortionRange range = range_of(swept_, document_.scene()->model());
    const int intervals = std::min(range.high - range.low, kMostIntervals);
    if (intervals == 0) return std::nullopt;
    const auto set = [this, kind = swept_](int amount) {
        Edits edits = document_.edits();
        edits.distortion[kind] = amount;
        document_.edit(edits);
    };
    return Animation{
        intervals + 1, 0.12,
        [=](int frame) { set(range.low + (range.high - range.low) * frame / intervals); },
        [set, before = document_.edits().distortion[swept_]] { set(before); }};
}

template <>
ViewType describe_view<struct DistortTag>() {
    return {.id = "distort",
            .heading = Heading::Prediction,
            .kind = ViewType::Kind::Mode,
            .title = "Distort",
            .menu_label = "Distort the input",
            .key = "9",
            .tip = "Test its invariance: shift, rotate, blur or attack the input",
            .shows_timings = false,
            .suits = [](const Model& model) { return model.takes_images(); },
            .fields = {{"sweep",
                        SavedField::Type::Choice,
                        {kDistortionNames.begin(), kDistortionNames.end()}}},
            .make = make_view<DistortView>};
}

}  // namespace convscope::app
