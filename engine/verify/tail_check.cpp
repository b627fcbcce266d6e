#include "engine/verify/tail_check.hpp"

#include <algorithm>

namespace convscope {

TailCheck::TailCheck(const Graph& graph, const Reference& reference, int items)
    : graph_(graph), reference_(reference), items_(items) {
    if (!graph.tail) return;
    std::ranges::copy_if(graph.tail->names, std::back_inserter(names_),
                         [&](const std::string& name) { return reference.arrays.contains(name); });
}

void TailCheck::add(const GuidedRun& run, int item) {
    if (names_.empty()) return;
    const auto read = [&](TensorId tensor) {
        const TensorDesc& info = graph_.tensors[tensor];
        const auto stored = reference_.arrays.find(info.name);
        const bool is_stored = stored != reference_.arrays.end() &&
                               stored->second.tensor.shape == stacked_shape(info.shape, items_);
        return is_stored ? item_of(stored->second.tensor, item, info).values : run.read(tensor);
    };
    for (auto& [name, tensor] : run_tail(graph_, names_, read)) {
        Tensor& all = results_[name];
        if (item == 0) {
            all = std::move(tensor);
            continue;
        }
        all.shape.resize(std::max<std::size_t>(all.shape.size(), 1), 1);
        all.shape[0] += tensor.shape.empty() ? 1 : tensor.shape[0];
        all.values.insert(all.values.end(), tensor.values.begin(), tensor.values.end());
    }
}

std::vector<TensorCheck> TailCheck::checks(const Tolerance& tolerance, bool is_half) const {
    std::vector<TensorCheck> all;
    for (const std::string& name : names_) {
        const StoredTensor& stored = reference_.arrays.at(name);
        Tolerance own = tolerance;
        if (!own.relative && (is_half || stored.was_half)) own.relative = Tolerance::kHalfRelative;
        // No drift is measured here, so sums that cancel get a few steps of float32.
        if (!own.relative && !own.absolute)
            own.absolute = Tolerance::kAbsolute *
                           std::min<double>(largest_finite_magnitude(stored.tensor.values), 1);
        all.push_back(compare(name, results_.at(name), stored.tensor, own));
    }
    return all;
}

}  // namespace convscope
