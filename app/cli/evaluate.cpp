#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "app/cli/console.hpp"
#include "app/cli/modes.hpp"
#include "engine/base/text.hpp"
#include "engine/data/evaluation.hpp"

namespace convscope::app {
namespace {

// With more classes than this, the text has only the worst, and no matrix.
constexpr std::size_t kMostClassesPrinted = 20;
constexpr std::size_t kMostPairs = 10;

using ClassNamer = std::function<std::string(int)>;

Json cells_json(std::span<const ConfusionCell> cells) {
    Json json = Json::array();
    for (const auto& [label, predicted, count] : cells)
        json.push_back({{"true", label}, {"predicted", predicted}, {"count", count}});
    return json;
}

Json evaluation_json(const Evaluation& result, std::span<const ConfusionCell> pairs,
                     const ClassNamer& name) {
    Json classes = Json::array();
    for (const ClassResult& each : result.classes) {
        classes.push_back({{"index", each.index},
                           {"label", name(each.index)},
                           {"count", each.count},
                           {"precision", each.precision()},
                           {"recall", each.recall()}});
    }
    return {{"count", result.count},
            {"top1", result.top1},
            {"top5", result.top5},
            {"skipped", result.left_out},
            {"loss", result.loss},
            {"classes", classes},
            {"confusion", cells_json(result.confusion)},
            {"most_confused", cells_json(pairs)}};
}

void print_classes(std::vector<ClassResult> classes, const ClassNamer& name) {
    if (classes.size() > kMostClassesPrinted) {
        std::erase_if(classes, [](const ClassResult& each) { return each.count == 0; });
        std::ranges::stable_sort(classes, {}, [](const ClassResult& each) {
            return std::pair(each.recall(), -each.count);
        });
    }
    print("\n{:>7} {:>9} {:>7}  class{}\n", "images", "precision", "recall",
          classes.size() > kMostClassesPrinted
              ? fmt::format(" (the {} of {} with the lowest recall)", kMostClassesPrinted,
                            classes.size())
              : "");
    const auto percent = [](double share, int whole) {
        return whole > 0 ? fmt::format("{:.1f}%", 100 * share) : "-";
    };
    for (const ClassResult& each :
         std::span(classes).first(std::min(classes.size(), kMostClassesPrinted))) {
        print("{:>7} {:>9} {:>7}  {} ({})\n", each.count, percent(each.precision(), each.predicted),
              percent(each.recall(), each.count), printable(name(each.index)), each.index);
    }
}

void print_matrix(const Evaluation& result) {
    const std::size_t width =
        std::to_string(std::max(result.count, result.classes.back().index)).size() + 1;
    print("\nconfusion matrix: a row for each true class, a column for each prediction\n{:>{}}  ",
          "", width);
    for (const ClassResult& column : result.classes) print("{:>{}}", column.index, width);
    auto cell = result.confusion.begin();
    for (const ClassResult& row : result.classes) {
        if (row.count == 0) continue;
        print("\n{:>{}} |", row.index, width);
        for (const ClassResult& column : result.classes) {
            const bool is_here = cell != result.confusion.end() && cell->label == row.index &&
                                 cell->predicted == column.index;
            print("{:>{}}", is_here ? std::to_string((cell++)->count) : ".", width);
        }
    }
    print("\n");
}

}  // namespace

ExitStatus run_evaluate(const Options& options) {
    constexpr int kTop = 5;
    const Model model = load_model_aloud(options.launch);
    const Dataset dataset = open_dataset(options.target, model, options.folder_order);
    const ScoreOptions scoring{.pass = pass_options_for(options.launch, model), .uses_cache = true};
    choose_device_aloud(options.launch);
    const Scores scores = score_all(
        model, dataset, scoring, [&](int done) { show_progress(1.0 * done / dataset.size()); },
        tell);
    if (!options.out.empty()) write_file(options.out, scores_as_csv(model, dataset, scores.rows()));

    const Evaluation result = evaluation_of(scores.rows(), dataset.labels);
    std::vector<ConfusionCell> pairs = result.most_confused();
    pairs.resize(std::min(pairs.size(), kMostPairs));
    const ClassNamer name = [&](int index) { return dataset.class_name(model, index); };
    const ExitStatus status = result.left_out == 0 ? ExitStatus::Fine : ExitStatus::BadInput;
    if (options.json) {
        print_json(evaluation_json(result, pairs, name));
        return status;
    }
    print("{} images: top-1 {:.2f}%{}{}\n", result.count, 100 * result.top1,
          model.class_count() > kTop ? fmt::format(", top-5 {:.2f}%", 100 * result.top5) : "",
          result.left_out > 0 ? fmt::format("; {} left out", result.left_out) : "");
    print_classes(result.classes, name);
    if (result.classes.size() <= kMostClassesPrinted) print_matrix(result);
    if (!pairs.empty()) print("\nmost confused\n");
    for (const auto& [label, predicted, count] : pairs)
        print("{:>7}  {} taken for {}\n", count, printable(name(label)),
              printable(name(predicted)));
    return status;
}

}  // namespace convscope::app
