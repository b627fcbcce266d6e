#include "engine/graph/graph.hpp"

#include <algorithm>

namespace convscope {

MapLayout TensorInfo::layout() const {
    const auto values = static_cast<int>(count());
    if (shape.size() < 3 || values == 0) return {.channels = values};
    const auto height = static_cast<int>(shape[shape.size() - 2]);
    const auto width = static_cast<int>(shape.back());
    return {values / (height * width), height, width};
}

std::optional<TensorId> Graph::find(std::string_view name) const {
    const auto found = std::ranges::find(tensors, name, &TensorInfo::name);
    if (found == tensors.end()) return std::nullopt;
    return static_cast<TensorId>(found - tensors.begin());
}

std::vector<const Node*> Graph::consumers(TensorId tensor) const {
    std::vector<const Node*> found;
    for (const Node& node : nodes) {
        if (std::ranges::count(node.inputs, tensor) > 0) found.push_back(&node);
    }
    return found;
}

std::int64_t Graph::parameter_count() const {
    std::size_t count = 0;
    for (const Node& node : nodes) {
        if (const Parameters* learned = parameters_of(node.op)) {
            count += learned->weights->values.size() + learned->bias->values.size();
        }
    }
    return static_cast<std::int64_t>(count);
}

}  // namespace convscope
