// Exporters spell attention in many ways. So the two products and the softmax are matched, and each
// operand is then followed back, as a strided view, through whatever only moves or scales values.
#include "engine/runtime/plan/attention.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>

#include "kernels/registry.hpp"

namespace convscope {
namespace {

using kernels::StridedIndex;

/// A stack of matrices within one item of a tensor.
struct MatrixView {
    std::array<StridedIndex, 3> parts;  ///< From a matrix, a row and a column to an offset.
    int first = 0;
};

MatrixView view_of(int count, int rows, int row_stride, int columns, int column_stride) {
    return {{StridedIndex{1, {count}, {rows * columns}}, StridedIndex{1, {rows}, {row_stride}},
             StridedIndex{1, {columns}, {column_stride}}}};
}

/// The view of the tensor that `map` reads, from `shift` on. There is none if a step along one of
/// the view's axes could carry from one of the map's axes into another.
std::optional<MatrixView> through(const MatrixView& view, const StridedIndex& unmerged, int shift) {
    const StridedIndex map = simplified(unmerged);
    std::array<int, StridedIndex::kMostAxes> units{};
    std::array<int, StridedIndex::kMostAxes> reach{};
    for (int axis = map.rank - 1, unit = 1; axis >= 0; unit *= map.sizes[axis--]) {
        units[axis] = unit;
        reach[axis] = view.first / unit % map.sizes[axis];
    }
    MatrixView source{.first = shift + map.offset(view.first)};
    for (int part = 0; part < 3; ++part) {
        StridedIndex& pieces = source.parts[part];  // Innermost first, until they are reversed.
        const StridedIndex own = simplified(view.parts[part]);
        for (int i = own.rank - 1; i >= 0; --i) {
            for (int size = own.sizes[i], stride = own.strides[i]; size > 1;) {
                int axis = 0;
                while (units[axis] > stride) ++axis;
                const int step = stride / units[axis];
                const int piece = std::min(size, kernels::divide_up(map.sizes[axis], step));
                reach[axis] += (piece - 1) * step;
                if (stride % units[axis] != 0 || piece < 2 || size % piece != 0 ||
                    reach[axis] >= map.sizes[axis] || pieces.rank == StridedIndex::kMostAxes - 1)
                    return std::nullopt;
                pieces.add_axis(piece, step * map.strides[axis]);
                size /= piece;
                stride *= piece;
            }
        }
        std::reverse(pieces.sizes.begin(), pieces.sizes.begin() + pieces.rank);
        std::reverse(pieces.strides.begin(), pieces.strides.begin() + pieces.rank);
    }
    return source;
}

/// Likewise through a resampling, if it only takes one run along each axis.
std::optional<MatrixView> through(MatrixView view, const op::Resample& resample) {
    for (std::size_t left = resample.maps->size(); left > 0; --left) {
        const kernels::AxisMap* map = &(*resample.maps)[left - 1];
        const int outputs = map->outputs();
        if (std::ssize(map->taps) != outputs) return std::nullopt;
        for (int i = 0; i < outputs; ++i) {
            const kernels::Tap tap = map->taps[i];
            if (map->starts[i] != i || tap.weight != 1 || tap.source != map->taps[0].source + i)
                return std::nullopt;
        }
        const auto [outer, length, inner] = map->input;
        const auto source = through(view, {3, {outer, outputs, inner}, {length * inner, inner, 1}},
                                    map->taps[0].source * inner);
        if (!source) return std::nullopt;
        view = *source;
    }
    return view;
}

/// The factor, if the node multiplies or divides by one number.
std::optional<float> factor_of(const Node& node) {
    const auto* binary = std::get_if<op::Binary>(&node.op);
    if (binary == nullptr || node.inputs.size() != 1) return std::nullopt;
    const Floats& constant = (node.constants[0] ? node.constants[0] : node.constants[1])->values;
    if (constant.size() != 1) return std::nullopt;
    if (binary->arithmetic == kernels::Arithmetic::Mul) return constant[0];
    if (binary->arithmetic == kernels::Arithmetic::Div && node.constants[1]) return 1 / constant[0];
    return std::nullopt;
}

class AttentionMatcher {
public:
    AttentionMatcher(const Plan& plan, const Consumers& readers)
        : plan_(plan), graph_(*plan.graph), readers_(readers), keeps_all_(plan.keeps_all()) {}

    std::optional<Attention> match(const Node& mixing) {
        const op::Product* second = whole_product(mixing.output);
        if (second == nullptr) return std::nullopt;
        found_ = {};
        inner_ = {graph_.before_reshapes(mixing.inputs[0])};
        const auto* softmax = graph_.made_by<op::Softmax>(*inner_.begin());
        if (softmax == nullptr || softmax->is_log || softmax->inner != 1 ||
            softmax->classes != second->depth)
            return std::nullopt;
        TensorId scores = source_of(*inner_.begin());
        for (; scores != Graph::kInput && scale_by(*graph_.producer(scores));
             scores = source_of(scores))
            inner_.insert(scores);
        inner_.insert(scores);
        const op::Product* first = whole_product(scores);
        if (first == nullptr || first->count != second->count || first->rows != second->rows ||
            first->columns != second->depth)
            return std::nullopt;

        kernels::AttentionProblem& p = found_.problem;
        p = {first->count, first->rows, first->columns, first->depth, second->columns, p.scale};
        p.precision = plan_.precision;
        const std::vector<TensorId>& pair = graph_.producer(scores)->inputs;
        const bool has_views =
            follow_back(pair[0], view_of(p.count, p.queries, p.depth, p.depth, 1)) &&
            follow_back(pair[1], view_of(p.count, p.keys, 1, p.depth, p.keys)) &&
            follow_back(mixing.inputs[1], view_of(p.count, p.keys, p.width, p.width, 1)) &&
            follow_on(mixing.output, view_of(p.count, p.queries, p.width, p.width, 1));
        if (!has_views || !is_closed() || kernels::variants_for(plan_.device, p).empty())
            return std::nullopt;
        found_.inner.assign(inner_.begin(), inner_.end());
        return found_;
    }

private:
    TensorId source_of(TensorId tensor) const {
        return graph_.before_reshapes(graph_.producer(tensor)->inputs[0]);
    }

    const op::Product* whole_product(TensorId tensor) const {
        const auto* product = graph_.made_by<op::Product>(tensor);
        const bool is_whole = product != nullptr && graph_.producer(tensor)->inputs.size() == 2 &&
                              product->stored == std::array{product->count, product->count} &&
                              plan_.count(tensor) > 0 && product->depth > 0;
        return is_whole ? product : nullptr;
    }

    bool scale_by(const Node& node) {
        const std::optional<float> factor = factor_of(node);
        if (factor) found_.problem.scale *= *factor;
        return factor.has_value();
    }

    /// Whether nobody asks for the tensor, or it is only a step within one module.
    bool is_dispensable(TensorId tensor) const {
        if (!plan_.kept[tensor]) return true;
        if (!keeps_all_ || std::ranges::count(graph_.outputs, tensor) > 0) return false;
        const TensorDesc& info = graph_.tensors[tensor];
        return info.modules.empty() || std::ranges::all_of(info.read_by, [&](TensorId reader) {
                   return std::ranges::count(graph_.tensors[reader].modules, info.modules.back()) >
                          0;
               });
    }

    /// Likewise under each of its shapes.
    bool may_pass_over(TensorId tensor) const {
        std::vector<TensorId> shapes{tensor};
        for (std::size_t i = 0; i < shapes.size(); ++i) {
            if (!is_dispensable(shapes[i])) return false;
            for (const TensorId reader : graph_.tensors[shapes[i]].read_by) {
                if (graph_.made_by<op::Reshape>(reader)) shapes.push_back(reader);
            }
        }
        return true;
    }

    std::optional<kernels::AttentionProblem::Matrices> matrices_in(TensorId tensor,
                                                                   const MatrixView& view) const {
        const auto size = static_cast<int>(graph_.tensors[tensor].count());
        const StridedIndex rows = simplified(view.parts[1]);
        const StridedIndex columns = simplified(view.parts[2]);
        StridedIndex matrices{1, {plan_.batch}, {size}};
        for (int i = 0; i < view.parts[0].rank; ++i)
            matrices.add_axis(view.parts[0].sizes[i], view.parts[0].strides[i]);
        const auto is_aligned = [](int offset) { return offset % kernels::kOctet == 0; };
        if (rows.rank > 1 || columns.rank != 1 || columns.last_stride() != 1 ||
            !is_aligned(view.first | rows.last_stride() | columns.count()) ||
            !std::ranges::all_of(matrices.strides, is_aligned))
            return std::nullopt;
        return {{simplified(matrices), view.first, rows.last_stride(), size * plan_.batch}};
    }

    bool follow_back(TensorId tensor, MatrixView view) {
        const std::size_t operand = found_.inputs.size();
        tensor = graph_.before_reshapes(tensor);
        for (; tensor != Graph::kInput && may_pass_over(tensor); tensor = source_of(tensor)) {
            const Node& node = *graph_.producer(tensor);
            std::optional<MatrixView> source;
            if (const auto* permute = std::get_if<op::Permute>(&node.op)) {
                source = through(view, permute->strided, 0);
            } else if (const auto* resample = std::get_if<op::Resample>(&node.op)) {
                source = through(view, *resample);
            } else if (operand < 2 && scale_by(node)) {
                source = view;
            }
            if (!source) break;
            view = *source;
            inner_.insert(tensor);
        }
        const auto matrices = matrices_in(tensor, view);
        if (matrices) found_.problem.operands[operand] = *matrices;
        found_.inputs.push_back(tensor);
        return matrices.has_value();
    }

    bool follow_on(TensorId tensor, MatrixView view) {
        while (readers_[tensor].size() == 1 && may_pass_over(tensor)) {
            const Node& reader = *readers_[tensor][0];
            const auto* permute = std::get_if<op::Permute>(&reader.op);
            const auto next = permute ? through(view, inverse(permute->strided), 0) : std::nullopt;
            if (!next || !matrices_in(reader.output, *next)) break;
            inner_.insert(std::exchange(tensor, reader.output));
            view = *next;
        }
        const auto matrices = matrices_in(tensor, view);
        if (matrices) found_.problem.output = *matrices;
        found_.problem.count *= plan_.batch;
        found_.output = tensor;
        return matrices.has_value();
    }

    bool is_closed() const {
        const auto is_own = [&](const Node* reader) {
            return reader->output == found_.output || inner_.contains(reader->output);
        };
        return std::ranges::none_of(found_.inputs,
                                    [&](TensorId t) { return inner_.contains(t); }) &&
               std::ranges::all_of(inner_, [&](TensorId tensor) {
                   return may_pass_over(tensor) && std::ranges::all_of(readers_[tensor], is_own);
               });
    }

    const Plan& plan_;
    const Graph& graph_;
    const Consumers& readers_;
    bool keeps_all_;
    Attention found_;
    std::set<TensorId> inner_;
};

}  // namespace

std::vector<Attention> find_attentions(const Plan& plan, const Consumers& readers) {
    std::vector<Attention> all;
    AttentionMatcher matcher(plan, readers);
    std::set<TensorId> outputs;
    for (const Node& node : plan.graph->nodes) {
        std::optional<Attention> found = matcher.match(node);
        // One attention's last transpose may also be the next one's first.
        if (!found ||
            std::ranges::any_of(found->inner, [&](TensorId t) { return outputs.contains(t); }))
            continue;
        outputs.insert(found->output);
        all.push_back(*std::move(found));
    }
    return all;
}

}  // namespace convscope
