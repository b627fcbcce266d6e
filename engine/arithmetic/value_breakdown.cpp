// break_down itself, and the value breakdowns for elementwise operators.
#include "engine/arithmetic/value_breakdown.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "engine/arithmetic/terms.hpp"
#include "engine/graph/description.hpp"
#include "engine/graph/lowering.hpp"
#include "kernels/common/elementwise.hpp"
#include "kernels/common/picking.hpp"

namespace convscope {
namespace breakdown {
namespace {

using namespace kernels;

ValueBreakdown copy_of(const Term& term) {
    ValueBreakdown breakdown =
        table_of("Nothing is computed: the value is only moved.", {"Value"}, {term});
    breakdown.result = term.value;
    return breakdown;
}

ValueBreakdown through(const Subject& subject, const UnaryOp& unary_op, std::string formula) {
    const Term input = subject.operand().term(subject.index);
    return {.kind = ValueBreakdown::Kind::Curve,
            .formula = std::move(formula),
            .parts = {{.terms = {input}}},
            .unary_op = unary_op,
            .lines = {{"x", input.value}},
            .result = evaluate(unary_op, static_cast<float>(input.value))};
}

ValueBreakdown of(const Subject& subject, const ReluProblem& /*relu*/) {
    return through(subject, {.function = Function::Clip, .high = INFINITY}, "max(0, x)");
}

ValueBreakdown of(const Subject& subject, const UnaryProblem& unary) {
    const UnaryOp& f = unary.unary_op;
    if (f.function == Function::Sigmoid) return through(subject, f, "1 / (1 + exp(−x))");
    if (f.function == Function::ScaledTanh)
        return through(subject, f, fmt::format("{:.5g} × tanh({:.4g} × x)", f.alpha, f.beta));
    return through(subject, f,
                   operator_title(subject.snapshot.graph(), subject.node.output) + "(x)");
}

ValueBreakdown of(const Subject& subject, const BinaryProblem& binary) {
    constexpr std::array kFormulas{"a + b",
                                   "a − b",
                                   "a × b",
                                   "a / b",
                                   "a to the power b",
                                   "max(a, b)",
                                   "min(a, b)",
                                   "a, or a × b if a is negative",
                                   "a modulo b",
                                   "the remainder of a / b",
                                   "a if b is true, and otherwise 0",
                                   "a if b is false, and otherwise 0",
                                   "a = b",
                                   "a < b",
                                   "a ≤ b"};
    const Term a = subject.operand(0).term(binary.indexers[0].offset(subject.index));
    const Term b = subject.operand(1).term(binary.indexers[1].offset(subject.index));
    return {.kind = ValueBreakdown::Kind::Table,
            .formula = kFormulas[static_cast<int>(binary.arithmetic)],
            .parts = {{.terms = {a, b}}},
            .headings = {"Value"},
            .lines = {{"a", a.value}, {"b", b.value}},
            .result = evaluate(binary.arithmetic, static_cast<float>(a.value),
                               static_cast<float>(b.value))};
}

ValueBreakdown of(const Subject& subject, const PermuteProblem& permute) {
    return copy_of(subject.operand().term(permute.strided.offset(subject.index)));
}

ValueBreakdown of(const Subject& subject, const ConcatProblem& concat) {
    int place = subject.index % concat.width();
    int part = 0;
    while (place >= concat.parts[part].length) place -= concat.parts[part++].length;
    const auto [length, runs] = concat.parts[part];
    return copy_of(
        subject.operand(part).term(subject.index / concat.width() % runs * length + place));
}

ValueBreakdown of(const Subject& subject, const GatherProblem& gather) {
    const int source = gathered_from(gather.picks, subject.operand(1).values(), subject.index);
    if (source < 0) return {.formula = "Its index is out of range.", .result = NAN};
    return copy_of(subject.operand().term(source));
}

ValueBreakdown of(const Subject& subject, const ScatterProblem& scatter) {
    const Operand updates = subject.operand();
    const ScatterRows rows{scatter};
    std::vector<Term> terms;
    float result = rows.identity();
    for_each_update(scatter.picks, subject.operand(1).values(), subject.index, [&](int pick) {
        terms.push_back(updates.term(pick));
        result = rows.merged(result, updates.values()[pick]);
    });
    ValueBreakdown breakdown =
        table_of("These values are sent to this place.", {"Value"}, std::move(terms));
    breakdown.result = result;
    return breakdown;
}

ValueBreakdown of(const Subject& subject, const TopKProblem& top) {
    const Rows& rows = top.rows;
    const std::vector<Term> row = subject.operand().row(
        rows, subject.index / rows.inner / top.k * rows.inner + subject.index % rows.inner);
    std::vector<std::uint64_t> keys(row.size());
    for (int i = 0; i < rows.length; ++i)
        keys[i] = top_key(static_cast<float>(row[i].value), i, top.is_largest);
    const int rank = subject.index / rows.inner % top.k;
    std::ranges::nth_element(keys, keys.begin() + rank, std::greater{});
    const float index = index_in_key(keys[rank]);
    ValueBreakdown breakdown =
        table_of(fmt::format("The index of the value in place {}.", rank + 1), {"Value"}, row,
                 static_cast<int>(index));
    breakdown.result = index;
    return breakdown;
}

ValueBreakdown of(const Subject& /*subject*/, const kernels::FusedProblem auto& /*problem*/) {
    throw std::logic_error("a node was lowered to a fused problem");
}

ValueBreakdown of_node(const Subject& subject) {
    const auto problem = lower(subject.snapshot.graph(), subject.node, 1);
    if (!problem) return copy_of(subject.operand().term(subject.index));
    return std::visit([&](const auto& typed) { return of(subject, typed); }, *problem);
}

}  // namespace

Operand::Operand(const Snapshot& snapshot, const Node& node, int index) {
    if (!node.constants.empty()) {
        values_ = node.constants[index];
        if (values_) return;
        index = static_cast<int>(
            std::count(node.constants.begin(), node.constants.begin() + index, nullptr));
    }
    tensor_ = node.inputs[index];
    plane_ = snapshot.graph().tensors[node.inputs[index]].layout().plane();
    order_ = snapshot.graph().tensors[node.inputs[index]].order();
    values_ = std::make_shared<Tensor>(snapshot.read(node.inputs[index]));
}

Term Operand::term(int index, double weight) const {
    const double value = values_->values[index];
    const Unit unit{tensor_.value_or(0), order_.channel_at(index), order_.position_at(index)};
    return {tensor_ && unit.position < plane_ ? std::optional(unit) : std::nullopt, value, weight,
            value * weight};
}

std::vector<Term> Operand::row(const kernels::Rows& rows, int row) const {
    std::vector<Term> terms(rows.length);
    for (int i = 0; i < rows.length; ++i) terms[i] = term(rows.start(row) + i * rows.inner);
    return terms;
}

double sum_of(std::span<const Term> terms) {
    double sum = 0;
    for (const Term& term : terms) sum += term.result;
    return sum;
}

ValueBreakdown table_of(std::string formula, std::array<std::string_view, 3> headings,
                        std::vector<Term> terms, std::optional<int> marked) {
    constexpr std::size_t kMostShown = 12;
    if (terms.size() > kMostShown) {
        if (marked) std::swap(terms[0], terms[std::exchange(*marked, 0)]);
        const auto size = [](const Term& term) {
            return std::isnan(term.result) ? INFINITY : std::abs(term.result);
        };
        std::ranges::partial_sort(terms.begin() + (marked ? 1 : 0), terms.begin() + kMostShown,
                                  terms.end(), std::greater{}, size);
        terms.resize(kMostShown);
    }
    const double sum = sum_of(terms);
    return {.kind = ValueBreakdown::Kind::Table,
            .formula = std::move(formula),
            .parts = {{0, std::move(terms), sum}},
            .marked = marked,
            .headings = headings};
}

}  // namespace breakdown

ValueBreakdown break_down(const Snapshot& snapshot, const Unit& unit,
                          std::span<const Ablation> ablations) {
    const Graph& graph = snapshot.graph();
    const int index = graph.tensors[unit.tensor].order().index_of(unit.channel, unit.position);
    const float stored = snapshot.read_channel(unit.tensor, unit.channel)[unit.position];
    const Node* node = graph.producer(unit.tensor);
    if (!node)
        return {.formula = "The input is given: nothing computes it.",
                .result = stored,
                .stored = stored};

    ValueBreakdown breakdown = breakdown::of_node({snapshot, *node, index});
    breakdown.stored = stored;
    for (const Ablation& ablation : ablations) {
        // A reshape shares its source's memory, so ablating it changes the source too.
        const bool is_changed =
            graph.before_reshapes(ablation.tensor) == unit.tensor &&
            graph.tensors[ablation.tensor].order().channel_at(index) == ablation.channel;
        if (!is_changed) continue;
        breakdown.lines.push_back({"× your factor", ablation.factor});
        breakdown.result *= ablation.factor;
    }
    return breakdown;
}

}  // namespace convscope
