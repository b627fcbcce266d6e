#include "engine/model/evaluation.hpp"

#include <algorithm>
#include <cmath>
#include <exception>

#include "engine/model/input.hpp"
#include "engine/model/predictions.hpp"
#include "engine/run/runner.hpp"

namespace convscope {
namespace {

constexpr std::int64_t kBatchFloats = 32 << 20;
constexpr int kLargestBatch = 256;

}  // namespace

Accuracy evaluate(const Model& model, kernels::Device device, const Dataset& dataset,
                  const std::function<void(int)>& progress, kernels::Precision precision) {
    const auto items = static_cast<int>(dataset.labels.size());
    const int batch = batch_within(*model.graph, kBatchFloats, std::min(items, kLargestBatch));
    const std::size_t classes = model.class_count();
    Runner runner(
        make_plan(model.graph, device,
                  {.batch = batch, .keep = std::vector{model.output()}, .precision = precision}));
    Floats inputs(batch * model.input().count(), 0.0F);

    Accuracy accuracy{.count = items};
    for (int first = 0; first < items; first += batch) {
        const int count = std::min(batch, items - first);
        const auto load = [&](int item) { return dataset.load(first + item); };
        for (const std::exception_ptr& error : load_in_parallel(count, load, inputs)) {
            if (error) std::rethrow_exception(error);
        }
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
