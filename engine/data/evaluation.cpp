#include "engine/data/evaluation.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/model/predictions.hpp"
#include "engine/runtime/batching.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope {
namespace {

constexpr std::int64_t kBatchFloats = 32 << 20;
constexpr int kLargestBatch = 256;

}  // namespace

Accuracy evaluate(const Model& model, kernels::DeviceKind device, const Dataset& dataset,
                  const std::function<void(int)>& progress, const LeftOut& left_out,
                  kernels::Precision precision) {
    const auto items = static_cast<int>(dataset.labels.size());
    const std::size_t values = model.output_count();
    Runner runner(make_fitting_plan(model.graph, device,
                                    {.batch = std::min(items, kLargestBatch),
                                     .keep = std::vector{model.output()},
                                     .precision = precision},
                                    kBatchFloats));
    const int batch = runner.plan().batch;
    Floats inputs(batch * model.input().count(), 0.0F);

    Accuracy accuracy;
    for (int first = 0; first < items; first += batch) {
        std::vector<int> wanted(std::min(batch, items - first));
        std::iota(wanted.begin(), wanted.end(), first);
        const std::vector<int> loaded =
            load_items(dataset, wanted, model.input().count(), inputs, left_out);
        const Floats outputs = runner.run(inputs)->read(model.output()).values;
        for (std::size_t i = 0; i < loaded.size(); ++i) {
            const auto output = std::span(outputs).subspan(i * values, values);
            if (const auto fault = output_fault(output, model)) {
                throw InputError(fmt::format("{}: {}",
                                             dataset.files.empty()
                                                 ? fmt::format("image {}", loaded[i])
                                                 : dataset.files[loaded[i]].string(),
                                             *fault));
            }
            const auto top = top_predictions(output, model, 5);
            const auto hit = std::ranges::find(top, dataset.labels[loaded[i]], &Prediction::index);
            accuracy.top1 += hit == top.begin() ? 1 : 0;
            accuracy.top5 += hit != top.end() ? 1 : 0;
        }
        accuracy.count += static_cast<int>(loaded.size());
        progress(first + static_cast<int>(wanted.size()));
    }
    if (accuracy.count == 0) throw InputError("none of the images could be read");
    accuracy.left_out = items - accuracy.count;
    accuracy.top1 /= accuracy.count;
    accuracy.top5 /= accuracy.count;
    return accuracy;
}

}  // namespace convscope
