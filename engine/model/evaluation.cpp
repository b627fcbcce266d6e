#include "engine/model/evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "engine/model/predictions.hpp"
#include "engine/run/runner.hpp"

namespace convscope {
namespace {

constexpr std::int64_t kBatchFloats = 32 << 20;
constexpr std::int64_t kLargestBatch = 256;

int batch_size(const Graph& graph, int items) {
    std::int64_t floats = 1;
    for (const TensorInfo& tensor : graph.tensors) floats += tensor.count();
    const std::int64_t fitting = std::clamp<std::int64_t>(kBatchFloats / floats, 1, kLargestBatch);
    return std::min(static_cast<int>(fitting), items);
}

/// Decodes on all threads. Of several bad files, the first is reported.
void load_batch(const Dataset& dataset, int first, int count, Floats& batch) {
    std::vector<std::exception_ptr> errors(count);
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; ++i) {
        try {
            const Floats values = dataset.load(first + i).values;
            std::ranges::copy(values, batch.begin() + i * std::ssize(values));
        } catch (...) {
            errors[i] = std::current_exception();
        }
    }
    for (const std::exception_ptr& error : errors) {
        if (error) std::rethrow_exception(error);
    }
}

}  // namespace

Accuracy evaluate(const Model& model, kernels::Device device, const Dataset& dataset,
                  const std::function<void(int)>& progress) {
    const auto items = static_cast<int>(dataset.labels.size());
    const int batch = batch_size(*model.graph, items);
    const std::size_t classes = model.class_count();
    Runner runner(make_plan(model.graph, device, {.batch = batch, .keep = model.graph->outputs}));
    Floats inputs(batch * model.input().count(), 0.0F);

    Accuracy accuracy{.count = items};
    for (int first = 0; first < items; first += batch) {
        const int count = std::min(batch, items - first);
        load_batch(dataset, first, count, inputs);
        const Floats outputs = runner.run(inputs)->read(model.output()).values;
        for (int i = 0; i < count; ++i) {
            const auto top = top_predictions(std::span(outputs).subspan(i * classes, classes),
                                             model.card.output, 5);
            const auto hit = std::ranges::find(top, dataset.labels[first + i], &Prediction::index);
            if (hit == top.end() || std::isnan(hit->probability)) continue;
            accuracy.top1 += hit == top.begin() ? 1 : 0;
            accuracy.top5 += 1;
        }
        progress(first + count);
    }
    accuracy.top1 /= items;
    accuracy.top5 /= items;
    return accuracy;
}

}  // namespace convscope
