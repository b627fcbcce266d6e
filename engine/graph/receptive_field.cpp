#include "engine/graph/receptive_field.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "engine/graph/structure.hpp"

namespace convscope {
namespace {

Field whole(const TensorDesc& tensor) {
    return {0, 0, tensor.layout().height - 1, tensor.layout().width - 1};
}

/// The first and last inputs that outputs `first` to `last` depend on, along an axis of `size`.
std::pair<int, int> through(const AxisFieldMap& field_map, int first, int last, int size) {
    if (field_map.reach >= AxisFieldMap::kEverywhere || field_map.step <= 0) return {0, size - 1};
    constexpr double kSlack = 1e-6;
    constexpr double kFarthest = 1 << 28;
    const auto held = [=](double place) {
        return static_cast<int>(std::clamp(place, -kFarthest, kFarthest));
    };
    const int low =
        held(std::ceil(field_map.first + first * field_map.step - field_map.reach - kSlack));
    return {low, std::max(low, held(std::floor(field_map.first + last * field_map.step +
                                               field_map.reach + kSlack)))};
}

Field step_back(const Graph& graph, const Node& node, TensorId input, const Field& field) {
    const std::optional<ReceptiveFieldMap> field_map = field_map_on(graph, node, input);
    if (!field_map) return whole(graph.tensors[input]);
    const MapLayout layout = graph.tensors[input].layout();
    const auto [top, bottom] = through(field_map->y, field.top, field.bottom, layout.height);
    const auto [left, right] = through(field_map->x, field.left, field.right, layout.width);
    return {top, left, bottom, right};
}

}  // namespace

Field receptive_field(const Graph& graph, TensorId tensor, int position) {
    const int width = graph.tensors[tensor].layout().width;
    position %= std::max(graph.tensors[tensor].layout().slice(), 1);
    std::vector<std::optional<Field>> fields(tensor + 1);
    fields[tensor] = {position / width, position % width, position / width, position % width};
    for (TensorId later = tensor; later > Graph::kInput; --later) {
        if (!fields[later]) continue;
        const Node& node = *graph.producer(later);
        for (const TensorId input : node.inputs) {
            const Field a = step_back(graph, node, input, *fields[later]);
            const Field b = fields[input].value_or(a);
            fields[input] = {std::min(a.top, b.top), std::min(a.left, b.left),
                             std::max(a.bottom, b.bottom), std::max(a.right, b.right)};
        }
    }
    return fields[Graph::kInput].value();
}

Field clipped_to_input(const Graph& graph, const Field& field) {
    const Field all = whole(graph.tensors[Graph::kInput]);
    return {std::clamp(field.top, 0, all.bottom), std::clamp(field.left, 0, all.right),
            std::clamp(field.bottom, 0, all.bottom), std::clamp(field.right, 0, all.right)};
}

}  // namespace convscope
