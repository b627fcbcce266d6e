#include "engine/data/batch_runner.hpp"

#include <algorithm>
#include <numeric>

#include "engine/model/named_ablation.hpp"
#include "engine/runtime/batching.hpp"

namespace convscope {
namespace {

constexpr std::int64_t kBatchFloats = 32 << 20;
constexpr int kLargestBatch = 256;

}  // namespace

BatchRunner::BatchRunner(const Model& model, const Dataset& dataset, PassOptions options,
                         std::vector<TensorId> wanted)
    : model_(model),
      dataset_(dataset),
      options_(std::move(options)),
      runner_(make_fitting_plan(model.graph, options_.device,
                                {.batch = std::min(dataset.size(), kLargestBatch),
                                 .keep = tensors_to_keep(std::move(wanted), options_.ablations),
                                 .precision = options_.precision},
                                kBatchFloats)),
      inputs_(runner_.plan().count(Graph::kInput), 0.0F) {}

BatchRunner::Batch BatchRunner::run_from(int first, const LeftOut& left_out) {
    std::vector<int> wanted(std::min(runner_.plan().batch, dataset_.size() - first));
    std::iota(wanted.begin(), wanted.end(), first);
    return {first + static_cast<int>(wanted.size()),
            load_items(dataset_, model_, wanted, inputs_, left_out),
            runner_.run(inputs_, options_.ablations)};
}

}  // namespace convscope
