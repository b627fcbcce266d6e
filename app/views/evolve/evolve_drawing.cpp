#include <cmath>

#include <fmt/core.h>

#include "app/core/format.hpp"
#include "app/views/evolve/evolve_view.hpp"
#include "app/views/evolve/individual_view.hpp"
#include "app/widgets/network/run_controls.hpp"
#include "app/widgets/plot.hpp"

namespace convscope::app {
namespace {

constexpr std::array<Segment, 4> kTasks{
    {{"and", "AND", "Of two vectors of two bits"},
     {"or", "OR", "Of two vectors of two bits"},
     {"xor", "XOR", "Of two vectors of two bits. It needs a hidden layer."},
     {"digits", "Digits",
      "A head of byte weights on 84 of LeNet-5's features, each taken as a bit"}}};
constexpr std::array<Segment, 4> kCrossovers{
    {{"weight", "Weight", "Crossover: each weight comes from either parent"},
     {"neuron", "Neuron", "Crossover: each neuron comes whole from either parent"},
     {"layer", "Layer", "Crossover: each layer comes whole from either parent"},
     {"none", "None", "No crossover: a child is one parent, mutated"}}};
constexpr std::array kPercentages{0.0F, 0.1F, 0.3F, 1.0F, 3.0F, 10.0F, 30.0F};

std::string status_of(const EvolutionReport* report) {
    if (!report) return "Scoring the first generation…";
    const std::string generation = format_count(report->generation);
    if (report->problem->task == FitnessProblem::Digits)
        return fmt::format("generation {} · {:.1f}% of {} validation digits", generation,
                           100 * report->test_result.accuracy,
                           format_count(report->problem->test.count()));
    const int bits = report->problem->full_score(report->problem->cases);
    return fmt::format("{}generation {} · {:.0f} of {} bits right",
                       report->fitness.best == 1 ? "solved in " : "", generation,
                       report->fitness.best * bits, bits);
}

void draw_share(Ui& ui, Rect& row, const Choice& words, std::string_view name, float& share) {
    const float percent = 100 * share;
    const float chosen = draw_notches(ui, row, words, fmt::format("{} {:.3g}%", name, percent),
                                      percent, kPercentages, 100);
    if (chosen != percent) share = chosen / 100;
}

void draw_controls(Frame& frame, Rect row, EvolutionRun& run) {
    Ui& ui = frame.ui;
    kernels::Variation& variation = run.options.variation;
    draw_run_controls(frame, row, run, "Breed one generation");
    ui.segments("crossover", row.cut_left(ui.segments_width(kCrossovers), ui.px(10)), kCrossovers,
                variation.crossover);
    Rect left =
        row.cut_left(std::min(std::floor((row.width - ui.px(4)) / 2), ui.px(130)), ui.px(4));
    draw_share(
        ui, left,
        {"mutation", "Mutation: the share of a child's genes that get a random amount added"},
        "Mutate", variation.mutation);
    draw_share(ui, row, {"zeroing", "Reset: the share of a child's genes that are set to zero"},
               "Zero", variation.reset);
}

}  // namespace

void EvolveView::draw_title(Frame& frame, Rect row) {
    EvolutionRun& run = run_;
    Ui& ui = frame.ui;
    if (ui.button("evolve.save", row.cut_right(ui.px(56), ui.px(4)),
                  {"Save…", "Save the best individual"}, run.report() != nullptr))
        frame.commands.run("evolve.save");
    if (ui.button("evolve.open", row.cut_right(ui.px(56), ui.px(10)),
                  {"Open…", "Start again from a saved individual"}))
        frame.commands.run("evolve.open");
    FitnessProblem task = run.task();
    ui.segments("task", row.cut_right(ui.segments_width(kTasks), ui.px(10)), kTasks, task);
    if (task != run.task()) {
        frame.safeguard.before("changing the task", {EvolutionRun::kWorkId},
                               [&run, task] { run.choose(task); });
    }
    row.cut_left(ui.text(row, "Evolve", Font::Title, ui.colours.text), ui.px(10));
    row.cut_top(ui.px(3));
    ui.text(row, status_of(run.report().get()), Font::Body, ui.colours.muted);
}

void EvolveView::draw(Frame& frame, Rect area) {
    Ui& ui = frame.ui;
    EvolutionRun& run = run_;
    area.cut_top(ui.px(kGap - 2));
    draw_controls(frame, area.cut_top(ui.px(kControlHeight), ui.px(kPadding)), run);
    draw_run_error(ui, area, run);
    const std::shared_ptr<const EvolutionReport> report = run.report();
    if (!report) return;
    const Theme theme = frame.settings.theme;
    draw_best_bits(ui, area.cut_right(std::round(area.width * 0.42F), ui.px(24)), *report, theme);
    draw_plot(ui, "evolve.fitness", area.cut_top(std::round(area.height * 0.46F), ui.px(kPadding)),
              {"FITNESS",
               "generation",
               "%",
               {{"mean", run.mean_curve(), ui.colours.dense},
                {"best", run.best_curve(), ui.colours.accent}},
               {},
               100,
               20});
    draw_best_weights(ui, area, *report, theme);
}

}  // namespace convscope::app
