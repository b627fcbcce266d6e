#include "engine/graph/origin.hpp"

#include <algorithm>
#include <ranges>

#include "kernels/common/picking.hpp"

namespace convscope {
namespace {

struct PlaceBefore {
    using Result = std::optional<Place>;

    const Node& node;
    int index;
    const ReadTensor& read;

    Result in_operand(std::size_t operand, int at) const {
        if (node.constants[operand] || at < 0) return std::nullopt;
        return Place{
            node.inputs[std::ranges::count(std::span(node.constants).first(operand), nullptr)], at};
    }

    Result operator()(const auto& /*other*/) const {
        if (!is_one_of<op::Reshape, op::Unary, op::Relu, op::Scale, op::Softmax>(node.op))
            return std::nullopt;
        return Place{node.inputs[0], index};
    }
    Result operator()(const op::Permute& permute) const {
        return Place{node.inputs[0], permute.strided.offset(index)};
    }
    Result operator()(const op::Binary& binary) const {
        const auto is_whole = [&](int operand) {
            return !node.constants[operand] &&
                   binary.indexers[operand].extent() == binary.output_count();
        };
        return is_whole(0) || is_whole(1) ? in_operand(is_whole(0) ? 0 : 1, index) : std::nullopt;
    }
    Result operator()(const op::Concat& concat) const {
        int place = index % concat.width();
        std::size_t part = 0;
        while (place >= concat.parts[part].length) place -= concat.parts[part++].length;
        return in_operand(part, index / concat.width() * concat.parts[part].length + place);
    }
    Result operator()(const op::Resample& resample) const {
        int at = index;
        for (const kernels::AxisMap& map : *resample.maps | std::views::reverse) {
            const int inner = map.input.inner;
            const int output = at / inner % map.outputs();
            if (map.starts[output + 1] - map.starts[output] != 1) return std::nullopt;
            at = map.input.start(at / inner / map.outputs() * inner + at % inner) +
                 map.taps[map.starts[output]].source * inner;
        }
        return Place{node.inputs[0], at};
    }
    Result operator()(const op::Gather& gather) const {
        const Floats indices =
            node.constants[1] ? node.constants[1]->values : read(node.inputs.back());
        return in_operand(0, gathered_from(gather.picks, indices.data(), index));
    }
    Result operator()(const op::Reduce& reduce) const {
        if (reduce.reduction != kernels::Reduction::Max) return std::nullopt;
        const Floats values = read(node.inputs[0]);
        const auto places =
            std::views::iota(0, reduce.rows.length) | std::views::transform([&](int k) {
                return reduce.rows.start(index) + k * reduce.rows.inner;
            });
        return Place{node.inputs[0],
                     std::ranges::max(places, {}, [&](int at) { return values[at]; })};
    }
};

}  // namespace

Place origin_of(const Graph& graph, Place place, const ReadTensor& read) {
    while (const Node* node = graph.producer(place.tensor)) {
        const std::optional<Place> before =
            std::visit(PlaceBefore{*node, place.index, read}, node->op);
        if (!before) break;
        place = *before;
    }
    return place;
}

}  // namespace convscope
