#include "engine/verify/coverage.hpp"

#include <algorithm>

#include "engine/graph/rectifiers.hpp"

namespace convscope {

Coverage::Coverage(const Graph& graph) : graph_(graph) {
    for (const Rectifier& rectifier : rectifiers_of(graph)) {
        const TensorId written = graph.before_reshapes(rectifier.output);
        is_exercised_[written].resize(graph.tensors[written].layout().channels);
    }
}

void Coverage::note(const GuidedRun& run, TensorId written) {
    const auto found = is_exercised_.find(written);
    if (found == is_exercised_.end()) return;
    const TensorDesc& info = graph_.tensors[written];
    const float zero = info.quantisation.value_or(Quantisation{}).zero_point;
    const ValueOrder order = info.order();
    const Floats values = run.read(written);
    for (int i = 0; i < std::ssize(values); ++i) {
        if (values[i] != zero) found->second[order.channel_at(i)] = true;
    }
}

std::vector<Unexercised> Coverage::unexercised() const {
    std::vector<Unexercised> all;
    all.reserve(is_exercised_.size());
    for (const auto& [tensor, channels] : is_exercised_) {
        all.push_back({graph_.tensors[tensor].name,
                       static_cast<int>(std::count(channels.begin(), channels.end(), false)),
                       static_cast<int>(channels.size())});
    }
    return all;
}

}  // namespace convscope
