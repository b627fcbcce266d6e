#include "app/views/arithmetic/chain_rule.hpp"

#include <cmath>

namespace convscope::app {
namespace {

std::vector<ClassLoss::Logit> listed_logits(std::vector<ClassLoss::Logit> logits) {
    constexpr std::size_t kListed = 4;
    const auto end = logits.begin() + std::min(kListed, logits.size());
    std::ranges::partial_sort(logits, end, std::greater{}, [](const ClassLoss::Logit& logit) {
        return std::pair(logit.target, logit.probability);
    });
    logits.erase(end, logits.end());
    // So that a row stays where it is when it is clicked.
    std::ranges::stable_sort(logits, std::greater{}, &ClassLoss::Logit::probability);
    return logits;
}

void add_terms(ChainRule& rule, const MapLayout& layout) {
    constexpr std::size_t kWrittenOut = 4;
    const Floats& gradient = rule.filter->output_gradient;
    const Floats met = rule.filter->inputs_met_by(rule.weight);
    std::vector<double> products(met.size());
    std::ranges::transform(gradient, met, products.begin(), std::multiplies<double>{});
    std::vector<int>& terms = rule.largest_terms;
    for (int position = 0; position < std::ssize(products); ++position) {
        if (products[position] != 0) terms.push_back(position);
    }
    rule.non_zero_terms = static_cast<int>(terms.size());
    const auto end = terms.begin() + std::min(kWrittenOut, terms.size());
    std::ranges::partial_sort(terms, end, std::greater{}, [&](int position) {
        return std::isnan(products[position]) ? INFINITY : std::abs(products[position]);
    });
    terms.erase(end, terms.end());
    rule.factors = {make_grid(gradient, layout), make_grid(met, layout),
                    make_grid(std::move(products), layout)};
}

}  // namespace

ChainRule chain_rule_for(const Graph& graph, std::shared_ptr<const FilterGradient> filter,
                         int weight) {
    const MapLayout shape = Filters::of(graph, filter->layer).value().shape();
    ChainRule rule{std::move(filter), weight, shape};
    rule.listed = listed_logits(rule.filter->loss.logits);
    for (const GradientStop& stop : rule.filter->way_back)
        rule.way_back.push_back(make_grid(stop.values, graph.tensors[stop.tensor].layout()));
    const int size = shape.is_vector() ? shape.channels : shape.plane();
    rule.first_in_kernel = weight / size * size;
    rule.kernel =
        make_grid(std::span(rule.filter->weights).subspan(rule.first_in_kernel, size), shape);
    add_terms(rule, graph.tensors[rule.filter->layer].layout());
    return rule;
}

}  // namespace convscope::app
