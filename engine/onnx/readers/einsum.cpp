// Einsum, as transposes, sums and one matrix product for each further operand.
#include <algorithm>

#include <fmt/core.h>

#include "engine/onnx/readers/readers.hpp"

namespace convscope::onnx_import {
namespace {

/// A value with a label for each axis. An ellipsis's axes are digits, with '0' for its last.
struct Labelled {
    Value value;
    std::string labels;

    bool has(char label) const { return labels.find(label) != std::string::npos; }
    int axis_of(char label) const { return static_cast<int>(labels.find(label)); }
    Shape sizes_of(const std::string& some) const {
        Shape sizes;
        for (const char label : some) sizes.push_back(value.shape[axis_of(label)]);
        return sizes;
    }
    Shape axes_of(const std::string& some) const {
        Shape axes;
        for (const char label : some) axes.push_back(axis_of(label));
        return axes;
    }
};

constexpr std::string_view kEllipsisLabels = "76543210";

std::string spelled_out(std::string term, std::size_t ellipsis_axes) {
    const std::size_t dots = term.find("...");
    if (dots == std::string::npos) return term;
    if (ellipsis_axes > kEllipsisLabels.size())
        throw InputError("the equation does not fit its inputs");
    return term.replace(dots, 3, kEllipsisLabels.substr(kEllipsisLabels.size() - ellipsis_axes));
}

/// A label that comes twice takes the diagonal.
Labelled without_repeats(Builder& builder, Labelled term) {
    for (std::size_t later = term.labels.size(); later-- > 0;) {
        const char label = term.labels[later];
        const int first = term.axis_of(label);
        if (std::cmp_equal(first, later)) continue;
        const std::int64_t size = term.value.shape[first];
        if (term.value.shape[later] != size) throw InputError("a diagonal needs a square");
        Shape along(term.labels.size(), 1);
        along[first] = size;
        const Value picked =
            gather(builder, term.value, Value::of_integers(along, counting(0, size)),
                   static_cast<int>(later));
        Shape shape = picked.shape;
        shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(later));
        term = {reshape(builder, picked, shape), term.labels.erase(later, 1)};
    }
    return term;
}

Labelled summed_except(Builder& builder, const Labelled& term, const std::string& needed) {
    std::vector<int> axes;
    std::string kept;
    for (const char label : term.labels) {
        if (needed.find(label) == std::string::npos) {
            axes.push_back(term.axis_of(label));
        } else {
            kept += label;
        }
    }
    return {axes.empty() ? term.value : reduce(builder, term.value, Reduction::Sum, axes, false),
            kept};
}

/// `needed` has the labels of the result and of the operands still to come.
Labelled contracted(Builder& builder, Labelled a, Labelled b, const std::string& needed) {
    a = summed_except(builder, a, needed + b.labels);
    b = summed_except(builder, b, needed + a.labels);
    std::string stack;
    std::string rows;
    std::string depth;
    std::string columns = b.labels;
    for (const char label : a.labels) {
        const bool is_needed = needed.find(label) != std::string::npos;
        std::string& shared = is_needed ? stack : depth;
        (b.has(label) ? shared : rows) += label;
        std::erase(columns, label);
    }
    const auto as_matrices = [&](const Labelled& term, const std::string& down,
                                 const std::string& across) {
        Shape shape = term.sizes_of(stack);
        shape.insert(shape.end(),
                     {element_count(term.sizes_of(down)), element_count(term.sizes_of(across))});
        return rearrange(builder, term.value, term.value.shape, term.axes_of(stack + down + across),
                         shape);
    };
    const Value left = as_matrices(a, rows, depth);
    const Value product = matmul(builder, left, as_matrices(b, depth, columns));
    Shape shape(product.shape.begin(), product.shape.end() - 2);
    for (const Shape& sizes : {a.sizes_of(rows), b.sizes_of(columns)})
        shape.insert(shape.end(), sizes.begin(), sizes.end());
    return {reshape(builder, product, shape), stack + rows + columns};
}

/// Without "->": the ellipsis, and then the labels that come once, in the alphabet's order.
std::string implied_result(const std::string& terms) {
    std::string labels = terms;
    std::erase_if(labels, [&](char label) {
        return label == '.' || label == ',' || std::ranges::count(terms, label) > 1;
    });
    std::ranges::sort(labels);
    return "..." + labels;
}

Value read_einsum(const NodeReader& node) {
    Builder& builder = node.builder();
    std::string equation = node.text("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string left = equation.substr(0, arrow);
    const auto misfit = [&] {
        return InputError(fmt::format("the equation '{}' does not fit its inputs", equation));
    };
    if (std::ranges::count(left, ',') + 1 != node.input_count()) throw misfit();
    std::vector<Labelled> terms;
    std::size_t widest = 0;
    for (std::size_t start = 0; std::ssize(terms) < node.input_count();) {
        const std::string term = left.substr(start, left.find(',', start) - start);
        start += term.size() + 1;
        const Value& value = real_input(node, static_cast<int>(terms.size()));
        const std::size_t hidden = value.shape.size() + 3 - term.size();
        const std::string labels = spelled_out(term, hidden);
        if (labels.size() != value.shape.size()) throw misfit();
        if (labels != term) widest = std::max(widest, hidden);
        terms.push_back(without_repeats(builder, {value, labels}));
    }
    const std::string result = spelled_out(
        arrow == std::string::npos ? implied_result(left) : equation.substr(arrow + 2), widest);
    Labelled total = terms[0];
    for (std::size_t i = 1; i < terms.size(); ++i) {
        std::string needed = result;
        for (std::size_t later = i + 1; later < terms.size(); ++later)
            needed += terms[later].labels;
        total = contracted(builder, total, terms[i], needed);
    }
    total = summed_except(builder, total, result);
    if (!std::ranges::is_permutation(total.labels, result)) throw misfit();
    return total.labels == result ? total.value
                                  : transpose(builder, total.value, total.axes_of(result));
}

}  // namespace

Readers einsum_readers() {
    return {{"Einsum", single(read_einsum)}};
}

}  // namespace convscope::onnx_import
