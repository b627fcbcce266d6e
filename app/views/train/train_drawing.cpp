#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/views/train/train_view.hpp"
#include "app/widgets/network/run_controls.hpp"
#include "app/widgets/number_grid.hpp"
#include "app/widgets/plot.hpp"
#include "engine/render/filter_pictures.hpp"

namespace convscope::app {
namespace {

constexpr std::array<Segment, 2> kOptimisers{
    {{"sgd", "SGD", "Gradient descent with momentum. Changing it resets the run."},
     {"adam", "Adam", "A step size of its own for each weight. Changing it resets the run."}}};
constexpr std::array kRates{0.0001F, 0.0003F, 0.001F, 0.003F, 0.01F, 0.03F,
                            0.1F,    0.3F,    1.0F,   3.0F,   10.0F};
constexpr float kLargestRate = 1e6F;  // As for --rate.

constexpr Choice kWeights{"WEIGHTS", "The layer's weights as they are now."};
constexpr Choice kLearned{"LEARNED", "The weights, less the random ones that the run began with."};
constexpr Choice kGradients{"GRADIENTS", "A step moves the weights against their gradients."};

void draw_controls(Frame& frame, Rect row, TrainingRun& run) {
    Ui& ui = frame.ui;
    draw_run_controls(frame, row, run, "Learn from one batch");
    TrainingOptions& options = run.options;
    Optimiser optimiser = options.optimiser;
    ui.segments("optimiser", row.cut_left(ui.segments_width(kOptimisers), ui.px(10)), kOptimisers,
                optimiser);
    if (optimiser != options.optimiser) {
        frame.safeguard.before("changing the optimiser", {TrainingRun::kWorkId},
                               [&run, optimiser] { run.use_optimiser(optimiser); });
    }
    const float rate = options.first_rate();
    const float next = draw_notches(
        ui, row, {"rate", "How far each step moves the weights. Too far, and the run diverges."},
        fmt::format("Learning rate {:g}", rate), rate, kRates, kLargestRate);
    if (next != rate) options.rate = next;
}

void draw_confusion(Frame& frame, Rect area, const TrainingReport& report) {
    Ui& ui = frame.ui;
    const Model& model = *report.model;
    const int classes = model.class_count();
    Rect heading = area.cut_top(ui.px(14), ui.px(4));
    heading.cut_left(ui.text(heading, "CONFUSION", Font::Caption, ui.colours.muted), ui.px(14));
    ui.text(heading, report.confusion.empty() ? "too many classes" : "a row for each true class",
            Font::Small, ui.colours.muted);
    if (report.confusion.empty()) return;
    const Rect columns = area.cut_top(ui.px(14));
    const Rect rows = area.cut_left(ui.px(14));
    const Cells cells{area, {1, classes, classes}};
    // The diagonal would leave the mistakes too faint to see.
    const float peak = 0.25F * report.tested / classes;
    draw_numbers(ui, cells, report.confusion,
                 ColourScale::spanning(diverging_map(frame.settings.theme), peak));
    for (int i = 0; i < classes && cells.size().y >= ui.px(10); ++i) {
        const Rect cell = cells.cell(i, i);
        const std::string number = std::to_string(i);
        ui.text({cell.left, columns.top, cell.width, columns.height}, number, Font::Tiny,
                ui.colours.muted, Align::Centre);
        ui.text({rows.left, cell.top, rows.width, cell.height}, number, Font::Tiny,
                ui.colours.muted);
    }
    if (!ui.area("train.confusion", area).hovered) return;
    const int cell = cells.under_cursor();
    ui.tooltip(
        fmt::format("{:.0f} examples", report.confusion[cell]),
        fmt::format("{} taken for {}", model.label(cell / classes), model.label(cell % classes)));
}

/// Of the chosen layer, or else of the nearest one that has any.
std::optional<FilterPictures> nearest_filters(const Model& model, TensorId layer) {
    for (int distance = 0; distance < model.graph->tensor_count(); ++distance) {
        for (const TensorId tensor : {layer - distance, layer + distance}) {
            if (tensor < 0 || tensor >= model.graph->tensor_count()) continue;
            if (auto filters = FilterPictures::of(model, tensor)) return filters;
        }
    }
    return std::nullopt;
}

void draw_parameters(Frame& frame, Rect area, const Choice& heading,
                     const std::shared_ptr<const void>& owner, const Model& model) {
    CachedTexture& cache = frame.textures["train." + std::string(heading.label)];
    Ui& ui = frame.ui;
    const auto filters = nearest_filters(model, frame.selection.layer());
    if (!filters) return;
    const Theme theme = frame.settings.theme;
    const bool is_sheet = filters->has_sheet();
    const int unit = is_sheet ? 0 : std::min(frame.selection.channel(), filters->count() - 1);
    Rect row = area.cut_top(ui.px(14), ui.px(6));
    row.cut_left(ui.text(row, heading.label, Font::Caption, ui.colours.muted), ui.px(14));
    ui.text(row,
            model.graph->tensors[filters->layer()].label() +
                (is_sheet ? "" : fmt::format(", unit {}", unit)),
            Font::Small, ui.colours.muted);
    const GLuint texture =
        cache.get(owner, {filters->layer(), unit, static_cast<int>(theme)}, Sampling::Sharp,
                  [&] { return is_sheet ? filters->sheet(theme) : filters->picture(unit, theme); });
    const int count = is_sheet ? filters->count() : 1;
    const int columns = is_sheet ? filters->sheet_columns() : 1;
    const Grid grid(area, {count, filters->width(), filters->height()}, {});
    const float share = 1.0F / columns;
    for (int i = 0; i < count; ++i) {
        const int sheet_row = i / columns;
        const Rect tile = grid.tile(i);
        Painter::picture(tile.inset(tile.width > ui.px(30) ? ui.px(2) : 0), texture,
                         {i % columns * share, sheet_row * share, share, share});
    }
    if (ui.area("train." + std::string(heading.label), area).hovered)
        ui.tooltip({}, fmt::format("{} Orange is positive and blue negative, each on its own "
                                   "range. Choose another layer in the strip above.",
                                   heading.tip));
}

void draw_mistakes(Frame& frame, Rect area, const std::shared_ptr<const TrainingReport>& report) {
    Ui& ui = frame.ui;
    Rect heading = area.cut_top(ui.px(14), ui.px(6));
    heading.cut_left(ui.text(heading, "WORST MISTAKES", Font::Caption, ui.colours.muted),
                     ui.px(14));
    ui.text(heading, "label → prediction", Font::Small, ui.colours.muted);
    const int columns = std::max(static_cast<int>(area.width / ui.px(46)), 1);
    const float pitch = std::floor(area.width / columns);
    const float side = pitch - ui.px(4);
    const int rows = static_cast<int>(area.height / (side + ui.px(16)));
    for (int i = 0; i < std::min<int>(rows * columns, std::ssize(report->mistakes)); ++i) {
        const Mistake& mistake = report->mistakes[i];
        const int row = i / columns;
        Rect cell{area.left + i % columns * pitch, area.top + row * (side + ui.px(16)), side,
                  side + ui.px(15)};
        const std::string truth = report->model->label(mistake.label);
        const std::string predicted = report->model->label(mistake.predicted);
        if (ui.area(fmt::format("mistake.{}", i), cell).hovered)
            ui.tooltip({}, fmt::format("{} taken for {}", truth, predicted));
        Painter::picture(cell.cut_top(side),
                         frame.textures[fmt::format("mistake.{}", i)].get(
                             report, {}, Sampling::Smooth, [&] { return mistake.picture; }));
        ui.text(cell, fmt::format("{}→{}", truth, predicted), Font::Small, ui.colours.muted,
                Align::Centre);
    }
}

}  // namespace

void TrainView::draw_title(Frame& frame, Rect row) {
    const auto report = run_.report();
    Ui& ui = frame.ui;
    const auto button = [&](const char* id, const Choice& choice, bool is_enabled) {
        const float width = ui.text_width(choice.label, Font::Small) + ui.px(20);
        return ui.button(id, row.cut_right(width, ui.px(4)), choice, is_enabled);
    };
    if (button("train.restore", {"Restore", "End the run, and show the model's own weights again"},
               frame.commands.can_run("train.end"))) {
        frame.commands.run("train.end");
    }
    if (button("train.save", {"Save…", "Save the network as an ONNX file"}, report != nullptr))
        frame.commands.run("train.save");
    if (button("train.data", {"Data…", "Train on a folder of MNIST's files, or of your own"}, true))
        frame.commands.run("train.data");
    row.cut_left(ui.text(row, "Train", Font::Title, ui.colours.text), ui.px(10));
    row.cut_top(ui.px(3));
    ui.text_or_tip("train.status", row, status(), Font::Body, ui.colours.muted);
}

std::string TrainView::status() const {
    const auto report = run_.report();
    if (!report)
        return context_.document.scene()->as_stored->model.card.title + ", with its own weights";
    return fmt::format("{:.1f}% of {} in validation · step {} · epoch {:.2f} over {} examples",
                       100 * report->test.accuracy, format_count(report->tested),
                       format_count(report->steps), 1.0 * report->steps / report->steps_per_epoch,
                       format_count(report->examples));
}

void TrainView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    TrainingRun& run = run_;
    const auto report = run.report();
    area.cut_top(ui.px(kGap - 2));
    if (const auto obstacle = training_obstacle(frame.scene.model())) {
        Rect middle{area.left, area.centre().y - ui.px(40), area.width, ui.px(64)};
        ui.text(middle.cut_top(ui.px(32), ui.px(kGap)), *obstacle, Font::Body, ui.colours.muted,
                Align::Centre);
        if (ui.main_button("train.lenet", middle.fit(5), "Use LeNet-5"))
            frame.commands.run("model.stand_in");
        return;
    }
    if (!Ui::is_figure())
        draw_controls(frame, area.cut_top(ui.px(kControlHeight), ui.px(kPadding)), run);
    draw_run_error(ui, area, run);
    if (!report) {
        ui.text(
            area.cut_bottom(ui.px(36), ui.px(kGap)),
            run.is_working()
                ? "Reading the examples…"
                : "Start throws these weights away and learns them again from random ones. Every "
                  "view follows as it does.",
            Font::Body, ui.colours.muted, Align::Centre);
        draw_parameters(frame, area, kWeights, frame.scene.as_stored, frame.scene.as_stored->model);
        return;
    }
    const float gap = ui.px(20);
    const float width = std::floor((area.width - 2 * gap) / 3);
    Rect top = area.cut_top(std::round(area.height * 0.52F), ui.px(kPadding));
    const auto curves = [&](std::vector<Point> LearningCurves::* which) {
        return std::vector<Series>{{"training", run.on_training().*which, ui.colours.dense},
                                   {"validation", run.on_test().*which, ui.colours.accent}};
    };
    draw_plot(ui, "train.loss", top.cut_left(width, gap),
              {"LOSS", "step", "", curves(&LearningCurves::loss), {}, {}, 20});
    draw_plot(ui, "train.accuracy", top.cut_left(width, gap),
              {"ACCURACY", "step", "%", curves(&LearningCurves::accuracy), {}, 100, 20});
    draw_confusion(frame, top, *report);
    const float sheet_width = std::floor((2 * width - gap) / 3);
    draw_parameters(frame, area.cut_left(sheet_width, gap), kWeights, report, *report->model);
    draw_parameters(frame, area.cut_left(sheet_width, gap), kLearned, report, report->learned);
    draw_parameters(frame, area.cut_left(sheet_width, gap), kGradients, report, report->gradients);
    draw_mistakes(frame, area, report);
}

}  // namespace convscope::app
