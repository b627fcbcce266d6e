#include "engine/data/evaluation.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/io/mark.hpp"
#include "engine/io/table.hpp"

namespace convscope {

std::vector<ConfusionCell> Evaluation::most_confused() const {
    std::vector<ConfusionCell> cells = confusion;
    std::erase_if(cells, [](const ConfusionCell& cell) { return cell.label == cell.predicted; });
    std::ranges::stable_sort(cells, std::greater{}, &ConfusionCell::count);
    return cells;
}

Evaluation evaluation_of(std::span<const ScoreRow> rows, std::span<const int> labels) {
    Evaluation result;
    std::map<std::pair<int, int>, int> cells;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        ++(rows[i].is_read ? result.count : result.left_out);
        if (!rows[i].is_read) continue;
        ++cells[{labels[i], rows[i].predicted}];
        result.top1 += labels[i] == rows[i].predicted ? 1 : 0;
        result.top5 += rows[i].is_in_top5 ? 1 : 0;
        result.loss += rows[i].loss;
    }
    for (double* sum : {&result.top1, &result.top5, &result.loss})
        *sum /= std::max(result.count, 1);
    std::map<int, ClassResult> classes;
    for (const auto& [place, count] : cells) {
        const auto [label, predicted] = place;
        result.confusion.push_back({label, predicted, count});
        classes[label].count += count;
        classes[predicted].predicted += count;
        if (label == predicted) classes[label].correct = count;
    }
    for (const auto& [index, each] : classes) result.classes.emplace_back(each).index = index;
    return result;
}

Scores score_all(const Model& model, const Dataset& dataset, const ScoreOptions& options,
                 const std::function<void(int)>& progress, const LeftOut& left_out) {
    Scorer scorer(model, dataset, options, left_out);
    while (scorer.advance()) progress(scorer.scores().done);
    progress(dataset.size());
    if (scorer.scores().left_out == dataset.size())
        throw InputError("none of the images could be read");
    return scorer.scores();
}

std::string scores_as_csv(const Model& model, const Dataset& dataset,
                          std::span<const ScoreRow> rows) {
    std::string text =
        "input,true,true_label,predicted,predicted_label,correct,confidence,true_confidence,loss,"
        "written_by\n";
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const ScoreRow& row = rows[i];
        if (!row.is_read) continue;
        const int label = dataset.labels[i];
        text += fmt::format("{},{},{},{},{},{:d},{},{},{},\n", csv_text(dataset.files[i].native()),
                            label, csv_text(dataset.class_name(model, label)), row.predicted,
                            csv_text(dataset.class_name(model, row.predicted)),
                            label == row.predicted, row.confidence, row.label_confidence, row.loss);
    }
    return with_mark(std::move(text), FileKind::Table);
}

}  // namespace convscope
