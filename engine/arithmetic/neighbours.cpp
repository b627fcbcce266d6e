// Value breakdowns for pooling, softmax, reductions and normalisation layers.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/arithmetic/terms.hpp"
#include "engine/graph/description.hpp"
#include "kernels/common/scalar.hpp"
#include "kernels/reference/reference.hpp"

namespace convscope::breakdown {
namespace {

using namespace kernels;

constexpr int kLargestDrawnWindow = 32 * 32;

std::vector<Term> window_at(const Subject& subject, const Axis& y, const Axis& x) {
    const Operand input = subject.operand();
    const int plane = subject.index / (y.output * x.output);
    std::vector<Term> terms(y.kernel * x.kernel);
    for (int tap = 0; tap < std::ssize(terms); ++tap) {
        const int row = y.source(subject.index / x.output % y.output, tap / x.kernel);
        const int column = x.source(subject.index % x.output, tap % x.kernel);
        if (y.contains(row) && x.contains(column))
            terms[tap] = input.term((plane * y.input + row) * x.input + column);
    }
    return terms;
}

ValueBreakdown window_of(std::string formula, std::vector<Term> terms, int width, int marked) {
    if (terms.size() > kLargestDrawnWindow)
        return table_of(std::move(formula), {"Value"}, std::move(terms), marked);
    const int channel = terms[marked].source.value_or(Unit{}).channel;
    return {.kind = ValueBreakdown::Kind::Window,
            .formula = std::move(formula),
            .width = width,
            .parts = {{channel, std::move(terms)}},
            .marked = marked};
}

/// Returns the mean and the population variance of the terms' values.
std::pair<double, double> spread_of(std::span<const Term> terms) {
    const auto count = static_cast<double>(terms.size());
    const double mean = sum_of(terms) / count;
    double squares = 0;
    for (const Term& term : terms) squares += (term.value - mean) * (term.value - mean);
    return {mean, squares / count};
}

/// The row that holds the value at `index`, and the value's place in it.
std::pair<int, int> place_in(const Rows& rows, int index) {
    return {index / rows.inner / rows.length * rows.inner + index % rows.inner,
            index / rows.inner % rows.length};
}

}  // namespace

ValueBreakdown of(const Subject& subject, const MaxPoolProblem& pool) {
    const std::vector<Term> terms = window_at(subject, pool.y, pool.x);
    const auto rank = [](const Term& term) {
        return std::tuple(term.source.has_value(), std::isnan(term.value), term.value);
    };
    const auto winner = std::ranges::max_element(terms, {}, rank);
    ValueBreakdown breakdown =
        window_of("The largest value of the window wins; padding never does.", terms, pool.x.kernel,
                  static_cast<int>(winner - terms.begin()));
    breakdown.lines = {{"The largest", winner->value}};
    breakdown.result = winner->source ? winner->value : -INFINITY;
    if (const std::optional<Unit> source = winner->source;
        source && pool.result != MaxPoolProblem::Result::Value) {
        breakdown.formula = "The place of the window's largest value.";
        breakdown.result = pool_index(pool, source->channel, source->position);
    }
    return breakdown;
}

ValueBreakdown of(const Subject& subject, const LcnProblem& lcn) {
    constexpr int kCentre = 4;
    const std::vector<Term> terms =
        window_at(subject, {lcn.height, lcn.height, 3, 1, 1}, {lcn.width, lcn.width, 3, 1, 1});
    const auto [mean, variance] = spread_of(terms);
    const double divisor = std::max(std::sqrt(variance), 1.0);
    ValueBreakdown breakdown =
        window_of("The centre, divided by the window's standard deviation if that is above 1.",
                  terms, 3, kCentre);
    breakdown.lines = {{"Mean of the nine", mean},
                       {"Their std. dev.", std::sqrt(variance)},
                       {"The centre", terms[kCentre].value},
                       {"/ max(1, std. dev.)", divisor}};
    breakdown.result = terms[kCentre].value / divisor;
    return breakdown;
}

ValueBreakdown of(const Subject& subject, const SoftmaxProblem& softmax) {
    const Rows rows{softmax.outer, softmax.classes, softmax.inner};
    const auto [row, place] = place_in(rows, subject.index);
    std::vector<Term> terms = subject.operand().row(rows, row);
    const double largest = std::ranges::max(terms, {}, &Term::value).value;
    for (Term& term : terms) {
        term.weight = term.value - largest;
        term.result = std::exp(term.weight);
    }
    const double total = sum_of(terms);
    ValueBreakdown breakdown = table_of(
        fmt::format("{} of all the exponentials. Taking the largest logit off changes no share.",
                    softmax.is_log ? "The logarithm of its share" : "Its share"),
        {"Logit", "− Largest", "exp"}, terms, place);
    if (softmax.is_log) {
        breakdown.lines = {{"Its logit, less the largest", terms[place].weight},
                           {"− ln of the sum of exp", std::log(total)}};
    } else {
        breakdown.lines = {{"Its exponential", terms[place].result},
                           {fmt::format("/ the sum of all {}", terms.size()), total}};
    }
    breakdown.result =
        softmax.is_log ? terms[place].weight - std::log(total) : terms[place].result / total;
    return breakdown;
}

ValueBreakdown of(const Subject& subject, const ReduceProblem& reduce) {
    std::vector<Term> terms = subject.operand().row(reduce.rows, subject.index);
    if (!terms.empty() &&
        (reduce.reduction == Reduction::Sum || reduce.reduction == Reduction::Mean)) {
        for (Term& term : terms) {
            term.weight = reduce.reduction == Reduction::Sum ? 1 : 1.0 / reduce.rows.length;
            term.result = term.value * term.weight;
        }
        return weighted_sum(std::move(terms));
    }
    std::vector<float> values(terms.size());
    std::ranges::transform(terms, values.begin(), &Term::value);
    float result = 0;
    reference::run(ReduceProblem{{1, reduce.rows.length}, reduce.reduction},
                   {.input = values.data(), .output = &result});
    ValueBreakdown breakdown =
        table_of(operator_sentence(subject.snapshot.graph(), subject.node.output), {"Value"},
                 std::move(terms));
    breakdown.result = result;
    return breakdown;
}

ValueBreakdown of(const Subject& subject, const NormaliseProblem& norm) {
    const auto [row, place] = place_in(norm.rows, subject.index);
    const std::vector<Term> terms = subject.operand().row(norm.rows, row);
    const auto [mean, variance] = spread_of(terms);
    const double deviation = std::sqrt(variance + norm.epsilon);
    const int gain = norm.first_gain(row) + place / norm.values_per_gain;
    ValueBreakdown breakdown = table_of(
        fmt::format("Standardised among {} values, then scaled and shifted.", terms.size()),
        {"Value"}, terms, place);
    breakdown.lines = {{"The value", terms[place].value},
                       {"− their mean", mean},
                       {"/ their std. dev.", deviation},
                       {"× gain", subject.weight(gain)},
                       {"+ bias", subject.bias(gain)}};
    breakdown.result =
        (terms[place].value - mean) / deviation * subject.weight(gain) + subject.bias(gain);
    return breakdown;
}

ValueBreakdown of(const Subject& subject, const LrnProblem& lrn) {
    const Operand input = subject.operand();
    const int channel = lrn.channel_of(subject.index);
    std::vector<Term> terms;
    for (int step = -lrn.before(); step <= lrn.after(); ++step) {
        if (!lrn.has_channel(channel + step)) continue;
        Term& term = terms.emplace_back(input.term(subject.index + step * lrn.rows.inner));
        term.result = term.value * term.value;
    }
    const double divisor = std::pow(lrn.bias + lrn.alpha / lrn.size * sum_of(terms), lrn.beta);
    const double value = input.term(subject.index).value;
    ValueBreakdown breakdown =
        table_of(fmt::format("The value / ({:g} + {:g} / {} × the sum of its "
                             "neighbours' squares) to the power {:g}.",
                             lrn.bias, lrn.alpha, lrn.size, lrn.beta),
                 {"Value", "", "Square"}, terms, std::min(channel, lrn.before()));
    breakdown.lines = {
        {"Sum of the squares", sum_of(terms)}, {"The value", value}, {"/ the divisor", divisor}};
    breakdown.result = value / divisor;
    return breakdown;
}

}  // namespace convscope::breakdown
