#include "engine/data/batch_runner.hpp"

#include <algorithm>
#include <numeric>

#include "engine/model/named_ablation.hpp"
#include "engine/runtime/batching.hpp"

namespace convscope {
namespace {

constexpr std::int64_t kBatchFloats = 32 << 20;
constexpr std::int64_t kBatchFloatsOnGpu = 512 << 20;
constexpr int kLargestBatch = 256;

}  // namespace

BatchRunner::BatchRunner(const Model& model, const Dataset& dataset, PassOptions options,
                         std::vector<TensorId> wanted)
    : model_(model),
      dataset_(dataset),
      options_(std::move(options)),
      runner_(make_fitting_plan(
          model.graph, options_.device,
          {.batch = std::min(dataset.size(), kLargestBatch),
           .keep = tensors_to_keep(std::move(wanted), options_.ablations),
           .precision = options_.precision},
          options_.device == DeviceKind::Cuda ? kBatchFloatsOnGpu : kBatchFloats)) {}

BatchRunner::Inputs BatchRunner::read_from(int first, Floats values) const {
    std::vector<int> wanted(std::min(runner_.plan().batch, dataset_.size() - first));
    std::iota(wanted.begin(), wanted.end(), first);
    Inputs inputs{first + static_cast<int>(wanted.size()), std::move(values)};
    inputs.values.resize(runner_.plan().count(Graph::kInput), 0.0F);
    inputs.items = load_items(dataset_, model_, wanted, inputs.values,
                              [&](const std::string& cause) { inputs.causes.push_back(cause); });
    return inputs;
}

BatchRunner::Batch BatchRunner::run_from(int first, const LeftOut& left_out) {
    Inputs inputs =
        next_.valid() && next_first_ == first ? next_.get() : read_from(first, std::move(spare_));
    std::ranges::for_each(inputs.causes, left_out);
    if (options_.device == DeviceKind::Cuda && inputs.end < dataset_.size()) {
        next_first_ = inputs.end;
        next_ = std::async(std::launch::async, &BatchRunner::read_from, this, inputs.end,
                           std::move(spare_));
    }
    spare_ = std::move(inputs.values);
    return {inputs.end, std::move(inputs.items), runner_.run(spare_, options_.ablations)};
}

}  // namespace convscope
