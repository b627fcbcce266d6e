#include "engine/verify/matching.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "engine/graph/rectifiers.hpp"
#include "kernels/common/elementwise.hpp"

namespace convscope {
namespace {

using kernels::Function;

/// Whether the tensor is a quantiser's output. With a computed scale, quantising takes two steps.
bool is_quantiser(const Graph& graph, TensorId tensor) {
    const TensorDesc& info = graph.tensors[tensor];
    if (const kernels::UnaryOp* unary_op = quantiser_of(graph, tensor))
        return unary_op->low != -unary_op->high;
    return info.quantisation.has_value() &&
           unary_op_of(graph, tensor, Function::Truncate) != nullptr;
}

/// The quantised input, if a per-tensor DequantizeLinear computes `tensor`.
std::optional<TensorId> levels_before(const Graph& graph, TensorId tensor) {
    if (!unary_op_of(graph, tensor, Function::Linear)) return std::nullopt;
    const TensorId levels = graph.producer(tensor)->inputs[0];
    const bool is_levels = levels != Graph::kInput && graph.tensors[levels].quantisation;
    return is_levels ? std::optional(levels) : std::nullopt;
}

/// The quantised form of `tensor`, if nothing but its quantiser reads it.
std::optional<TensorId> levels_after(const Graph& graph, TensorId tensor) {
    const std::vector<TensorId>& readers = graph.tensors[tensor].read_by;
    const auto rounds = [&](TensorId reader) {
        return is_quantiser(graph, reader) && graph.tensors[reader].quantisation;
    };
    if (tensor == Graph::kInput || readers.empty() || !std::ranges::all_of(readers, rounds))
        return std::nullopt;
    return readers[0];
}

/// Whether only the quantised model can have made the array.
bool shows_quantisation(const Graph& graph, const Match& match) {
    const Floats& values = match.stored->tensor.values;
    if (match.tensor == Graph::kInput || match.quantisation) return false;
    if (graph.tensors[match.tensor].quantisation) return true;
    if (const auto levels = levels_before(graph, match.tensor)) {
        const float scale = graph.tensors[*levels].quantisation.value().scale;
        const auto is_level = [scale](float value) {
            return std::abs(std::remainder(value, scale)) < 0.1F * std::abs(scale);
        };
        return largest_finite_magnitude(values) > 0 && std::ranges::all_of(values, is_level);
    }
    // When a ReLU is folded into a quantiser, the unclipped values inherit the ReLU's name.
    const auto levels = levels_after(graph, match.tensor);
    const kernels::UnaryOp* unary_op = levels ? quantiser_of(graph, *levels) : nullptr;
    return unary_op != nullptr && unary_op->low == unary_op->beta &&
           std::ranges::any_of(values, [](float value) { return value < 0; });
}

/// If the reference is the float model's, matches each array to its quantised tensor.
bool match_to_levels(const Graph& graph, std::vector<Match>& matches) {
    if (std::ranges::any_of(matches,
                            [&](const Match& m) { return shows_quantisation(graph, m); })) {
        std::erase_if(matches, [](const Match& match) { return match.quantisation.has_value(); });
        return false;
    }
    for (Match& match : matches) {
        auto levels = levels_before(graph, match.tensor);
        if (!levels) levels = levels_after(graph, match.tensor);
        if (!levels || match.quantisation) continue;
        match.tensor = *levels;
        match.quantisation = graph.tensors[*levels].quantisation;
    }
    return std::ranges::any_of(matches, [](const Match& m) { return m.quantisation.has_value(); });
}

std::vector<Match> match_by_name(const Graph& graph, const Reference& reference) {
    std::unordered_map<std::string_view, TensorId> by_name;
    for (TensorId tensor = graph.tensor_count(); tensor-- > 0;)
        by_name[graph.tensors[tensor].name] = tensor;
    std::vector<Match> matches;
    for (const auto& [name, stored] : reference.arrays) {
        if (const auto same = by_name.find(name); same != by_name.end()) {
            matches.push_back({name, &stored, same->second});
            continue;
        }
        // As ONNX Runtime's quantiser names the outputs of its QLinear operators.
        const auto levels = by_name.find(name + "_quantized");
        if (levels != by_name.end() && graph.tensors[levels->second].quantisation) {
            matches.push_back({name, &stored, levels->second,
                               graph.tensors[levels->second].quantisation,
                               folded_clip(graph, levels->second)});
        }
    }
    return matches;
}

bool only_picks(const Node& node) {
    return is_one_of<op::Reshape, op::Permute, op::Concat, op::MaxPool, op::Relu>(node.op);
}

/// `read` has what each earlier tensor passes on to its readers.
Allowance allowance_of(const Graph& graph, const Node& node, const std::vector<Allowance>& read) {
    Allowance made;
    for (const TensorId input : node.inputs) {
        made.is_half |= read[input].is_half;
        made.is_rounded_to_half |= read[input].is_rounded_to_half;
        made.is_noisy |= read[input].is_noisy;
        made.level = std::max(made.level, read[input].level);
    }
    if (only_picks(node)) return made;
    const bool was_rounded = std::exchange(made.is_rounded_to_half, false);
    const bool reads_half = std::ranges::any_of(
        node.inputs, [&](TensorId input) { return graph.tensors[input].is_half; });
    made.is_half |= was_rounded || reads_half;
    if (unary_op_of(graph, node.output, Function::RoundToHalf)) {
        made.is_rounded_to_half = !made.is_half;
        return made;
    }
    made.is_half |= graph.tensors[node.output].is_half;
    if (const kernels::UnaryOp* line = unary_op_of(graph, node.output, Function::Linear)) {
        made.level *= std::abs(line->alpha);
        return made;
    }
    made.is_noisy |= made.level > 0;
    made.level = is_quantiser(graph, node.output) ? 1 : 0;
    return made;
}

/// Whether the run that made the reference may have read other values than those that it stored.
bool was_input_rounded(const Graph& graph, const Reference& reference) {
    const TensorDesc& input = graph.tensors[Graph::kInput];
    const auto stored = reference.arrays.find(input.name);
    if (!input.is_half) return false;
    return stored == reference.arrays.end() ||
           std::ranges::any_of(stored->second.tensor.values,
                               [](float value) { return kernels::round_to_half(value) != value; });
}

/// Propagates the rounding allowances through the graph, and chooses the arrays to feed in.
void trace_rounding(const Graph& graph, const Reference& reference, const MatchingOptions& options,
                    Matching& matching) {
    std::vector<Match>& matches = matching.matches;
    // A float32 tensor that is stored as float16 may come from a run that was all in float16.
    const bool is_all_half = options.is_half || std::ranges::any_of(matches, [&](const Match& m) {
                                 return m.stored->was_half && !graph.tensors[m.tensor].is_half;
                             });
    std::vector<Allowance> read;
    auto match = matches.begin();
    for (TensorId tensor = 0; tensor < graph.tensor_count(); ++tensor) {
        const TensorDesc& info = graph.tensors[tensor];
        const Node* node = graph.producer(tensor);
        Allowance made = node ? allowance_of(graph, *node, read)
                              : Allowance{.is_half = was_input_rounded(graph, reference)};
        made.is_half |= options.is_half;
        made.is_noisy |= matching.is_against_float;
        matching.allowances.push_back(made);
        matching.allowances.back().is_half |= is_all_half;
        read.push_back(made);
        for (; match != matches.end() && match->tensor == tensor; ++match) {
            match->allowance = made;
            match->allowance.is_half |= match->stored->was_half && (!info.is_half || is_all_half);
            match->allowance.is_rounded_to_half |= info.is_half && !match->allowance.is_half;
            if (match->quantisation) match->allowance.level = std::abs(match->quantisation->scale);
            const bool leaves_half = (made.is_half || made.is_rounded_to_half) && !info.is_half &&
                                     !match->stored->was_half && !options.is_half;
            match->is_fed =
                options.may_feed && node != nullptr &&
                match->stored->tensor.shape == stacked_shape(info.shape, options.items) &&
                (made.level > 0 || made.is_noisy || leaves_half || (made.is_half && info.is_half));
            if (match->is_fed) read.back() = {.is_half = made.is_half && !leaves_half};
        }
    }
}

}  // namespace

Floats Match::expected(int item, std::int64_t count) const {
    const auto start = stored->tensor.values.begin() + item * count;
    Floats values(start, start + count);
    if (clip) {
        for (float& value : values) value = kernels::clip(value, clip->low, clip->high);
    }
    return values;
}

Matching match_tensors(const Graph& graph, const Reference& reference,
                       const MatchingOptions& options) {
    Matching matching{.matches = match_by_name(graph, reference)};
    for (const Match& partner : options.partners) {
        std::erase_if(matching.matches,
                      [&](const Match& match) { return match.name == partner.name; });
        matching.matches.push_back(partner);
    }
    matching.is_against_float = match_to_levels(graph, matching.matches);
    std::ranges::stable_sort(matching.matches, {}, &Match::tensor);
    trace_rounding(graph, reference, options, matching);
    return matching;
}

}  // namespace convscope
