#include "app/views/graph/graph_layout.hpp"

#include <algorithm>
#include <numeric>

namespace convscope::app {
namespace {

using Place = GraphLayout::Place;

void choose_columns(const Graph& graph, std::vector<Place>& places) {
    for (const Node& node : graph.nodes) {
        Place& place = places[node.output];
        for (const TensorId input : node.inputs)
            place.column = std::max(place.column, places[input].column + 1);
        place.last_reader = place.column;
        for (const TensorId input : node.inputs) {
            places[input].last_reader = std::max(places[input].last_reader, place.column);
        }
    }
}

void choose_lanes(const Graph& graph, std::vector<Place>& places) {
    std::vector<TensorId> by_column(places.size());
    std::iota(by_column.begin(), by_column.end(), 0);
    std::ranges::stable_sort(by_column, {}, [&](TensorId tensor) { return places[tensor].column; });
    std::vector<int> free_from;  // For each lane, a column.
    for (const TensorId tensor : by_column) {
        Place& place = places[tensor];
        const auto is_free = [&](int column) { return column <= place.column; };
        place.lane = static_cast<int>(std::ranges::find_if(free_from, is_free) - free_from.begin());
        // A chain stays in its lane; a join goes back to the top.
        if (const Node* node = graph.producer(tensor);
            node != nullptr && node->inputs.size() == 1) {
            const int same = places[node->inputs[0]].lane;
            if (is_free(free_from[same])) place.lane = same;
        }
        free_from.resize(std::max<std::size_t>(free_from.size(), place.lane + 1));
        free_from[place.lane] = std::max(place.last_reader, place.column + 1);
    }
}

}  // namespace

GraphLayout::GraphLayout(const Graph& graph, int columns_per_line)
    : columns(std::max(columns_per_line, 1)), places(graph.tensors.size()) {
    choose_columns(graph, places);
    choose_lanes(graph, places);
    lines.resize(std::ranges::max(places, {}, &Place::column).column / columns + 1);
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        const Place& place = places[tensor];
        for (int index = place.column / columns; index <= place.last_reader / columns; ++index) {
            Line& line = lines[index];
            line.wires.push_back(tensor);
            line.has_tensor.resize(std::max<std::size_t>(line.has_tensor.size(), place.lane + 1));
        }
        lines[place.column / columns].tensors.push_back(tensor);
        lines[place.column / columns].has_tensor[place.lane] = true;
    }
}

}  // namespace convscope::app
