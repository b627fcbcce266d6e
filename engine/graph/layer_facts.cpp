#include "engine/graph/layer_facts.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include "engine/base/text.hpp"

namespace convscope {
namespace {

/// One value if the axes agree, and otherwise each axis's.
template <class Describe>
std::string for_each_axis(std::span<const SlidingWindow> windows, std::string_view between,
                          Describe describe) {
    std::vector<std::string> each;
    for (const SlidingWindow& window : windows) each.push_back(describe(window));
    const bool agree = std::ranges::count(each, each.front()) == std::ssize(each);
    return agree ? each.front() : fmt::format("{}", fmt::join(each, between));
}

std::string padding_term(const SlidingWindow& window) {
    const int before = window.axis.pad;
    return before == window.pad_after ? fmt::format("2·{}", before)
                                      : fmt::format("({} + {})", before, window.pad_after);
}

int reach_of(const kernels::Axis& axis) {
    return (axis.kernel - 1) * axis.dilation + 1;
}

std::string kernel_term(const kernels::Axis& axis) {
    return axis.dilation == 1 ? std::to_string(axis.kernel)
                              : fmt::format("({}·{} + 1)", axis.dilation, axis.kernel - 1);
}

std::string size_formula(const SlidingWindow& window) {
    const kernels::Axis& axis = window.axis;
    const int slack = axis.input + axis.pad + window.pad_after - reach_of(axis);
    std::string steps = fmt::format("({} + {} − {}) / {}", axis.input, padding_term(window),
                                    kernel_term(axis), axis.stride);
    const int whole = static_cast<int>(std::floor(static_cast<double>(slack) / axis.stride));
    if (slack % axis.stride != 0)
        steps = fmt::format("{}({})", axis.output > whole + 1 ? "ceil" : "floor", steps);
    // With ceil_mode, a last window that would start in the padding is dropped.
    const bool drops_one = axis.output < whole + 1;
    return fmt::format("{}{} = {}", steps, drops_one ? "" : " + 1", axis.output);
}

/// The axis is that of the convolution which leads back, so its `input` is the output here.
std::string transposed_size_formula(const SlidingWindow& window) {
    const kernels::Axis& axis = window.axis;
    const int extra = axis.input - ((axis.output - 1) * axis.stride + reach_of(axis) - axis.pad -
                                    window.pad_after);
    return fmt::format("({} − 1)·{} − {} + {}{} = {}", axis.output, axis.stride,
                       padding_term(window), kernel_term(axis),
                       extra == 0 ? "" : fmt::format(" + {}", extra), axis.input);
}

std::string window_words(const Node& node) {
    const auto number = [&node](int kernels::Axis::* field) {
        return for_each_axis(node.windows, "×", [field](const SlidingWindow& w) {
            return std::to_string(w.axis.*field);
        });
    };
    std::vector<int> kernel;
    kernel.reserve(node.windows.size());
    for (const SlidingWindow& window : node.windows) kernel.push_back(window.axis.kernel);
    const std::string padding = for_each_axis(node.windows, " × ", [](const SlidingWindow& w) {
        return w.axis.pad == w.pad_after ? std::to_string(w.pad_after)
                                         : fmt::format("({}, {})", w.axis.pad, w.pad_after);
    });
    const std::string dilation = number(&kernels::Axis::dilation);
    return fmt::format("{} {} · stride {} · padding {}{}",
                       has_filters(node.op) ? "Kernel" : "Window", fmt::join(kernel, "×"),
                       number(&kernels::Axis::stride), padding,
                       dilation == "1" ? "" : " · dilation " + dilation);
}

std::string parameter_formula(const Node& node) {
    const Parameters& own = *parameters_of(node.op);
    const auto outputs = std::ssize(own.bias->values);
    std::int64_t inputs = std::ssize(own.weights->values) / std::max<std::int64_t>(outputs, 1);
    std::string taps;
    for (const SlidingWindow& window : node.windows) {
        inputs /= window.axis.kernel;
        taps += fmt::format("·{}", window.axis.kernel);
    }
    return own.has_bias ? fmt::format("{}·({}{} + 1)", outputs, inputs, taps)
                        : fmt::format("{}·{}{}", outputs, inputs, taps);
}

std::string plain_output(const Graph& graph, const Node& node) {
    const TensorDesc& made = graph.tensors[node.output];
    const TensorDesc& read = graph.tensors[node.inputs[0]];
    if (made.shape == read.shape && !has_filters(node.op)) return "output size as its input's";
    const MapLayout from = read.layout();
    if (!made.layout().is_vector()) return "output size " + format_shape(made.shape);
    if (is_one_of<op::Reshape>(node.op) && !from.is_vector() &&
        from.channels * from.slice() == made.count())
        return fmt::format("output size {}·{}·{} = {}", from.channels, from.height, from.width,
                           made.count());
    return fmt::format("output size {}", made.count());
}

}  // namespace

std::string LayerFacts::line(bool is_full) const {
    const std::string count = is_full && !parameter_formula.empty()
                                  ? fmt::format("{} = {}", parameter_formula, parameters)
                                  : parameters;
    std::vector parts{window, count, output};
    std::erase(parts, "");
    std::string all = fmt::format("{}", fmt::join(parts, " · "));
    if (all.starts_with("no ")) all[0] = 'N';
    return all;
}

LayerFacts facts_about(const Graph& graph, TensorId tensor) {
    const Node* node = graph.producer(tensor);
    if (!node) return {.parameters = format_count(graph.tensors[tensor].count()) + " values"};
    const std::int64_t count = parameter_count(*node);
    LayerFacts facts{.parameters =
                         count == 0 ? "no parameters" : format_count(count) + " parameters"};
    if (has_filters(node->op)) facts.parameter_formula = parameter_formula(*node);
    if (node->windows.empty()) {
        facts.output = plain_output(graph, *node);
        return facts;
    }
    const auto* volume = std::get_if<op::VolumeConv>(&node->op);
    const bool grows = volume ? volume->is_transposed : is_one_of<op::TransposedConv>(node->op);
    facts.window = window_words(*node);
    facts.output = "output size " + for_each_axis(node->windows, " by ",
                                                  grows ? transposed_size_formula : size_formula);
    facts.output_rule = grows ? "(input − 1)·stride − 2·padding + kernel"
                              : "floor((input + 2·padding − kernel) / stride) + 1";
    return facts;
}

}  // namespace convscope
