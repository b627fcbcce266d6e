#include "engine/model/tasks/detection.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/graph/origin.hpp"
#include "engine/model/predictions.hpp"
#include "engine/model/task_choice.hpp"

namespace convscope {
namespace {

using Detections = std::vector<Detection>;

/// Where a row's numbers lie in a table that may be transposed.
struct RowTable {
    int rows;
    int columns;
    bool is_by_column;

    static RowTable of(const Model& model) {
        const Shape& shape = model.graph->tensors[model.output()].shape;
        const auto last = static_cast<int>(shape.back());
        const int others = model.output_count() / last;
        return model.detector.value().head == Head::YoloV8 ? RowTable{last, others, true}
                                                           : RowTable{others, last, false};
    }
    int at(int row, int column) const {
        return is_by_column ? column * rows + row : row * columns + column;
    }
};

/// YOLOX's raw rows go through its grids, finest first: centre = (xy + cell) * stride, and
/// size = exp(wh) * stride.
Box from_cell(const std::array<float, 4>& raw, int row, PictureSize input) {
    int stride = 8;
    for (; row >= (input.width / stride) * (input.height / stride); stride *= 2)
        row -= (input.width / stride) * (input.height / stride);
    const auto [y, x] = std::div(row, input.width / stride);
    return Box::about((raw[0] + x) * stride, (raw[1] + y) * stride, std::exp(raw[2]) * stride,
                      std::exp(raw[3]) * stride);
}

Detections decode_yolo(const Model& model, std::span<const float> values, float least) {
    const Detector& detector = model.detector.value();
    const RowTable table = RowTable::of(model);
    const int first = detector.head == Head::YoloV8 ? 4 : 5;
    Detections all;
    for (int row = 0; row < table.rows; ++row) {
        const auto at = [&](int column) { return values[table.at(row, column)]; };
        int best = first;
        for (int column = first + 1; column < first + detector.classes; ++column)
            best = at(column) > at(best) ? column : best;
        const float score = at(best) * (first == 5 ? at(4) : 1);
        if (!(score > least)) continue;
        all.push_back({best - first, score,
                       detector.is_raw
                           ? from_cell({at(0), at(1), at(2), at(3)}, row, model.input_size())
                           : Box::about(at(0), at(1), at(2), at(3)),
                       row});
    }
    return all;
}

Detections decode_detr(const Model& model, std::span<const float> logits, const Floats& boxes,
                       float least) {
    const Detector& detector = model.detector.value();
    const RowTable table = RowTable::of(model);
    const auto [width, height] = model.input_size();
    Detections all;
    for (int row = 0; row < table.rows; ++row) {
        const auto own = logits.subspan(table.at(row, 0), table.columns);
        const auto best = std::ranges::max_element(own.first(detector.classes));
        double total = detector.has_background ? 0 : 1 + std::exp(-1.0 * *best);
        for (const float logit : own)
            total += detector.has_background ? std::exp(1.0 * logit - *best) : 0;
        const float* box = &boxes[std::size_t{4} * row];
        if (1 / total > least) {
            all.push_back(
                {static_cast<int>(best - own.begin()), static_cast<float>(1 / total),
                 Box::about(box[0] * width, box[1] * height, box[2] * width, box[3] * height),
                 row});
        }
    }
    return all;
}

std::vector<std::pair<std::string, Tensor>> outputs_of(const Model& model, const ReadTensor& read) {
    const Graph& graph = *model.graph;
    const std::vector<std::string> late = outputs_in_tail(graph);
    Tail::Tensors results = late.empty() ? Tail::Tensors{} : run_tail(graph, late, read);
    std::vector<std::pair<std::string, Tensor>> outputs;
    for (const std::string& name : graph.declared_outputs) {
        const std::optional<TensorId> tensor = graph.find(name);
        outputs.emplace_back(
            name, tensor ? Tensor{graph.tensors[*tensor].shape, read(*tensor)} : results.at(name));
    }
    return outputs;
}

/// Boxes, scores and labels as three outputs, in any order, as rows of corners, score and class.
Floats joined_columns(const std::vector<std::pair<std::string, Tensor>>& outputs) {
    const auto boxes = std::ranges::find_if(outputs, [](const auto& each) {
        return each.second.shape.size() > 1 && each.second.shape.back() == 4;
    });
    const std::size_t count = boxes == outputs.end() ? 0 : boxes->second.values.size() / 4;
    std::vector<const std::pair<std::string, Tensor>*> columns;
    for (const auto& each : outputs) {
        if (each.second.values.size() == count && &each != &*boxes &&
            !each.first.starts_with("num"))
            columns.push_back(&each);
    }
    if (boxes == outputs.end() || columns.size() < 2)
        throw InputError(
            "the outputs are neither rows of six numbers, nor boxes, scores and labels");
    const auto is_whole = [](float value) { return value == std::trunc(value); };
    const bool is_labels_first = columns[1]->first.find("score") != std::string::npos ||
                                 !std::ranges::all_of(columns[1]->second.values, is_whole);
    Floats rows;
    for (std::size_t i = 0; i < count; ++i) {
        const float* box = &boxes->second.values[4 * i];
        rows.insert(rows.end(), {box[0], box[1], box[2], box[3],
                                 columns[is_labels_first ? 1 : 0]->second.values[i],
                                 columns[is_labels_first ? 0 : 1]->second.values[i]});
    }
    return rows;
}

Detections decode_boxes(const Model& model, const ReadTensor& read, float least) {
    const auto outputs = outputs_of(model, read);
    const Tensor& first = outputs.front().second;
    const Floats rows =
        first.shape.size() > 1 && first.shape.back() == 6 ? first.values : joined_columns(outputs);
    Detections all;
    for (std::size_t i = 0; i < rows.size(); i += 6) {
        const bool has_class =
            rows[i + 5] >= 0 && rows[i + 5] < static_cast<float>(model.class_count());
        if (!(rows[i + 4] > least) || !has_class) continue;
        all.push_back({static_cast<int>(rows[i + 5]),
                       rows[i + 4],
                       {rows[i], rows[i + 1], rows[i + 2], rows[i + 3]},
                       static_cast<int>(i / 6)});
    }
    return all;
}

/// Selecting boxes only moves their scores, so the same number lies in what was selected from.
Place place_of_score(const Model& model, float score, const ReadTensor& read) {
    for (const TensorId tensor : detection_tensors(model)) {
        const Floats values = read(tensor);
        const auto found = std::ranges::find(values, score);
        if (found != values.end()) return {tensor, static_cast<int>(found - values.begin())};
    }
    throw InputError(
        fmt::format("{} scores its boxes in a second stage, after the pass, which no method can "
                    "follow; name a unit with --layer and --channel",
                    model.name));
}

}  // namespace

Thresholds default_thresholds(const Model& model) {
    switch (model.detector.value().head) {
        case Head::YoloV5:
        case Head::YoloX: return {0.25F, 0.45F};
        case Head::YoloV8: return {0.25F, 0.7F};
        case Head::Detr: return {0.5F, 1};
        case Head::Boxes: break;
    }
    return {0.25F, 1};
}

std::vector<TensorId> detection_tensors(const Model& model) {
    std::vector<TensorId> tensors = model.graph->outputs;
    tensors.push_back(model.output());
    return tensors;
}

Detections candidates_in(const Model& model, const ReadTensor& read, float least) {
    constexpr std::size_t kMostCandidates = 30'000;
    const Detector& detector = model.detector.value();
    Detections all;
    if (detector.head == Head::Boxes) {
        all = decode_boxes(model, read, least);
    } else {
        const Floats output = read(model.output());
        if (const auto fault = output_fault(output, model)) throw InputError(*fault);
        const std::vector<float> values = real_values(output, model);
        all = detector.head == Head::Detr ? decode_detr(model, values, read(detector.boxes), least)
                                          : decode_yolo(model, values, least);
    }
    std::erase_if(all, [](const Detection& each) { return !std::isfinite(each.box.area()); });
    std::ranges::stable_sort(all, std::greater{}, &Detection::score);
    all.resize(std::min(all.size(), kMostCandidates));
    return all;
}

Detections detections_among(std::span<const Detection> candidates, const Thresholds& thresholds) {
    constexpr std::size_t kMostBoxes = 300;
    const auto end = std::ranges::partition_point(
        candidates, [&](const Detection& each) { return each.score > thresholds.confidence; });
    const auto hides = [&](int better, int worse) {
        const Detection& a = candidates[better];
        const Detection& b = candidates[worse];
        return a.index == b.index && thresholds.overlap < 1 &&
               overlap_of(a.box, b.box) > thresholds.overlap;
    };
    Detections kept;
    for (const int place : suppress(static_cast<int>(end - candidates.begin()), kMostBoxes, hides))
        kept.push_back(candidates[place]);
    return kept;
}

BoxSource source_of_box(const Model& model, const Detection& detection, const ReadTensor& read) {
    const Graph& graph = *model.graph;
    const Head head = model.detector.value().head;
    const auto unit_at = [&](const Place& place) {
        return first_unit_of(graph, {place.tensor, place.index});
    };
    const auto origin = [&](int column) {
        return origin_of(graph, {model.output(), RowTable::of(model).at(detection.row, column)},
                         read);
    };
    if (head == Head::YoloV5 || head == Head::YoloX) {
        Floats weights(detection.index + 2, 0.0F);
        weights.front() = weights.back() = 1;
        return {{model.output(), RowTable::of(model).at(detection.row, 4), weights},
                {unit_at(origin(5 + detection.index)), unit_at(origin(4))}};
    }
    const Place logit = head == Head::Boxes
                            ? origin_of(graph, place_of_score(model, detection.score, read), read)
                            : origin(detection.index + (head == Head::YoloV8 ? 4 : 0));
    return {{logit.tensor, logit.index, {1}}, {unit_at(logit)}};
}

}  // namespace convscope
