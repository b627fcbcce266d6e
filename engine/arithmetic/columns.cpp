#include "engine/arithmetic/columns.hpp"

#include <algorithm>
#include <set>

#include "engine/graph/rectifiers.hpp"

namespace convscope {
namespace {

/// How much a tensor deserves a column, most first.
enum class Standing : std::uint8_t {
    EndsStage,  ///< Every path passes it, and the maps after it have another size.
    EndsBlock,  ///< Every path passes it.
    InBranch,
    Unfinished,  ///< Its only reader gives the same maps in a later form, as a ReLU does.
    Never,
};

bool is_unfinished(const Graph& graph, TensorId tensor) {
    const MapLayout layout = graph.tensors[tensor].layout();
    while (graph.tensors[tensor].read_by.size() == 1) {
        tensor = graph.tensors[tensor].read_by.front();
        if (graph.made_by<op::Reshape>(tensor)) continue;
        return !has_filters(graph.producer(tensor)->op) && graph.tensors[tensor].layout() == layout;
    }
    return false;
}

void mark_stage_ends(const Graph& graph, std::vector<Standing>& standings) {
    int later_plane = 0;
    for (TensorId tensor = graph.tensor_count() - 1; tensor >= 0; --tensor) {
        if (standings[tensor] != Standing::EndsBlock) continue;
        const int plane = graph.tensors[tensor].layout().plane();
        if (plane != later_plane) standings[tensor] = Standing::EndsStage;
        later_plane = plane;
    }
}

std::vector<Standing> standings_of(const Graph& graph) {
    std::vector<Standing> standings;
    TensorId farthest_reader = 0;
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        const TensorDesc& desc = graph.tensors[tensor];
        if (desc.is_internal || desc.count() == 0 || graph.made_by<op::Reshape>(tensor)) {
            standings.push_back(Standing::Never);
        } else if (is_unfinished(graph, tensor)) {
            standings.push_back(Standing::Unfinished);
        } else {
            standings.push_back(farthest_reader > tensor ? Standing::InBranch
                                                         : Standing::EndsBlock);
        }
        if (!desc.read_by.empty()) farthest_reader = std::max(farthest_reader, desc.read_by.back());
    }
    for (const Rectifier& rectifier : rectifiers_of(graph)) {
        for (const TensorId inner : rectifier.inner) standings[inner] = Standing::Never;
        Standing& input = standings[rectifier.input];
        input = std::max(input, Standing::Unfinished);
    }
    mark_stage_ends(graph, standings);
    return standings;
}

/// Adds the candidates that lie farthest from those shown, until there are `most`.
void spread_among(std::set<TensorId>& shown, std::vector<TensorId> candidates, int most) {
    const auto distance = [&shown](TensorId tensor) {
        const auto next = shown.lower_bound(tensor);
        const int behind = tensor - *std::prev(next);
        return next == shown.end() ? behind : std::min(behind, *next - tensor);
    };
    while (!candidates.empty() && std::ssize(shown) < most) {
        const auto farthest = std::ranges::max_element(candidates, {}, distance);
        shown.insert(*farthest);
        candidates.erase(farthest);
    }
}

std::set<TensorId> shown_tensors(const Graph& graph, TensorId output, int most) {
    using enum Standing;
    const std::vector<Standing> standings = standings_of(graph);
    std::set<TensorId> shown{Graph::kInput, output};
    for (const Standing standing : {EndsStage, EndsBlock, InBranch, Unfinished}) {
        std::vector<TensorId> candidates;
        for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
            if (standings[tensor] == standing && !shown.contains(tensor))
                candidates.push_back(tensor);
        }
        // Opening only some blocks would make like blocks look unlike, so it is a last resort.
        const bool fit = std::ssize(shown) + std::ssize(candidates) <= most;
        if (!fit && standing >= InBranch && 2 * std::ssize(shown) > most) break;
        spread_among(shown, std::move(candidates), most);
    }
    return shown;
}

bool joins_paths(const Node& node) {
    const auto* binary = std::get_if<op::Binary>(&node.op);
    return node.inputs.size() > 1 &&
           (is_one_of<op::Concat>(node.op) ||
            (binary != nullptr && binary->arithmetic == kernels::Arithmetic::Add));
}

bool reads_every_channel(const Node& node) {
    const auto* conv = std::get_if<op::Conv>(&node.op);
    return conv ? conv->groups == 1 : is_one_of<op::Dense>(node.op);
}

Column column_at(const Graph& graph, const std::set<TensorId>& shown, TensorId tensor) {
    if (tensor == Graph::kInput) return {};
    const int channels = graph.tensors[tensor].layout().channels;
    Column column{.tensor = tensor, .keeps_channels = true};
    bool has_join = false;
    std::set<TensorId> sources;
    for (std::set<TensorId> waiting{tensor}; !waiting.empty();) {
        const Node& node = *graph.producer(waiting.extract(std::prev(waiting.end())).value());
        has_join |= joins_paths(node);
        column.mixes_channels |= reads_every_channel(node);
        column.keeps_channels &= !has_filters(node.op) && !is_one_of<op::Permute>(node.op);
        for (const TensorId input : node.inputs) {
            column.keeps_channels &= graph.tensors[input].layout().channels == channels;
            (shown.contains(input) ? sources : waiting).insert(input);
        }
    }
    const bool reads_neighbour = sources.contains(*std::prev(shown.find(tensor)));
    column.keeps_channels &= reads_neighbour;
    column.mixes_channels &= reads_neighbour;
    if (has_join)
        column.skip_from =
            static_cast<int>(std::distance(shown.begin(), shown.find(*sources.begin())));
    return column;
}

}  // namespace

std::vector<Column> columns_of(const Graph& graph, TensorId output, TensorId chosen, int most) {
    std::set<TensorId> shown = shown_tensors(graph, output, most);
    shown.insert(chosen);
    std::vector<Column> columns;
    columns.reserve(shown.size());
    for (const TensorId tensor : shown) columns.push_back(column_at(graph, shown, tensor));
    return columns;
}

}  // namespace convscope
