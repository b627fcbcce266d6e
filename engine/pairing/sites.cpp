#include "engine/pairing/sites.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "engine/graph/rectifiers.hpp"

namespace convscope {
namespace {

using kernels::Arithmetic;
using kernels::Function;
using Role = SitePlace::Role;

bool is_rounding(const Graph& graph, TensorId tensor) {
    const Node* node = graph.producer(tensor);
    if (!node) return false;
    if (quantiser_of(graph, tensor)) return graph.tensors[tensor].quantisation.has_value();
    if (unary_op_of(graph, tensor, Function::Linear))
        return graph.tensors[node->inputs[0]].quantisation.has_value();
    return unary_op_of(graph, tensor, Function::RoundToHalf) != nullptr ||
           (node->type == "Cast" && is_one_of<op::Reshape>(node->op));
}

/// Whether it scales or shifts one tensor, by constants or by a single computed value.
bool scales_or_shifts(const Graph& graph, const Node& node) {
    if (is_one_of<op::Scale>(node.op) || unary_op_of(graph, node.output, Function::Linear))
        return true;
    const auto* binary = std::get_if<op::Binary>(&node.op);
    return binary != nullptr && binary->arithmetic <= Arithmetic::Div &&
           (node.inputs.size() == 1 || graph.tensors[node.inputs[1]].count() == 1) &&
           graph.tensors[node.inputs[0]].count() == graph.tensors[node.output].count();
}

const Node* only_reader(const Graph& graph, TensorId tensor) {
    const std::vector<TensorId>& readers = graph.tensors[tensor].read_by;
    const bool is_output = std::ranges::count(graph.outputs, tensor) > 0;
    return readers.size() == 1 && !is_output ? graph.producer(readers[0]) : nullptr;
}

/// Each tensor's depth and weights, and the roles of the results of layers with weights.
std::vector<SitePlace> places_of(const Graph& graph) {
    std::vector<SitePlace> places(graph.tensors.size());
    places[Graph::kInput].role = Role::Input;
    for (const Node& node : graph.nodes) {
        SitePlace& place = places[node.output];
        for (const TensorId input : node.inputs) {
            std::tie(place.depth, place.weights) =
                std::max(std::pair(place.depth, place.weights),
                         std::pair(places[input].depth, places[input].weights));
        }
        place.kind = node.op.index();
        if (!has_filters(node.op)) continue;
        ++place.depth;
        place.weights = std::ssize(parameters_of(node.op)->weights->values);
    }
    for (const Node& node : graph.nodes) {
        if (!has_filters(node.op)) continue;
        std::vector<TensorId> steps{node.output};
        for (const Node* next = only_reader(graph, node.output); next;
             next = only_reader(graph, next->output)) {
            if (is_rounding(graph, next->output)) {
                if (folded_clip(graph, next->output)) break;
            } else if (scales_or_shifts(graph, *next) &&
                       places[next->output].is_in_block_of(places[node.output])) {
                steps.push_back(next->output);
            } else {
                break;
            }
        }
        // Unfinished steps are alike only if all that follows them is.
        std::size_t kind = 0;
        for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
            places[*step].role = step == steps.rbegin() ? Role::Affine : Role::Unfinished;
            kind = kind * 31 + places[*step].kind + 1;
            places[*step].kind = kind;
        }
    }
    return places;
}

void mark_activations(const Graph& graph, std::vector<SitePlace>& places) {
    for (const Node& node : graph.nodes) {
        if (is_one_of<op::Unary>(node.op) && !scales_or_shifts(graph, node))
            places[node.output].role = Role::Activation;
    }
    for (const Rectifier& rectifier : rectifiers_of(graph)) {
        for (const TensorId step : rectifier.inner) places[step].role = Role::Other;
        places[rectifier.output].role = Role::Activation;
    }
}

}  // namespace

Floats Site::real(Floats stored) const {
    if (grid) {
        for (float& value : stored) value = (value - grid->zero_point) * grid->scale;
    }
    return stored;
}

Floats Site::stored(Floats real) const {
    if (grid) {
        for (float& value : real) value = value / grid->scale + grid->zero_point;
    }
    return real;
}

std::vector<Site> sites_of(const Graph& graph) {
    std::vector<SitePlace> places = places_of(graph);
    mark_activations(graph, places);
    std::vector<Site> sites;
    std::vector<bool> is_taken(graph.tensors.size());
    for (TensorId first = 0; first < graph.tensor_count(); ++first) {
        const bool is_copy = is_rounding(graph, first) || quantiser_of(graph, first) != nullptr;
        if (is_taken[first] || (is_copy && std::ranges::count(graph.outputs, first) == 0)) continue;
        Site site{.tensors = {first}, .named = first, .place = places[first]};
        for (const Node* next = only_reader(graph, first);
             next != nullptr && is_rounding(graph, next->output);
             next = only_reader(graph, next->output)) {
            site.tensors.push_back(next->output);
            is_taken[next->output] = true;
            if (!graph.tensors[next->output].is_internal) site.named = next->output;
            if (site.levels || !quantiser_of(graph, next->output)) continue;
            site.levels = next->output;
            site.clip = folded_clip(graph, next->output);
        }
        if (graph.tensors[site.named].is_internal) continue;
        site.grid = graph.tensors[site.last()].quantisation;
        if (site.clip) site.place.role = Role::Activation;
        if (site.place.role == Role::Affine || site.place.role == Role::Activation)
            site.place.kind = 0;
        sites.push_back(std::move(site));
    }
    return sites;
}

bool are_alike(const Graph& one, const Graph& other) {
    const auto layers_of = [](const Graph& graph) {
        std::vector<std::pair<std::int64_t, std::int64_t>> layers;
        for (const Node& node : graph.nodes) {
            if (has_filters(node.op))
                layers.emplace_back(std::ssize(parameters_of(node.op)->weights->values),
                                    graph.tensors[node.output].count());
        }
        std::ranges::sort(layers);
        return layers;
    };
    const auto ours = layers_of(one);
    const auto theirs = layers_of(other);
    std::vector<std::pair<std::int64_t, std::int64_t>> common;
    std::ranges::set_intersection(ours, theirs, std::back_inserter(common));
    return 3 * common.size() >= 2 * std::max(ours.size(), theirs.size());
}

}  // namespace convscope
