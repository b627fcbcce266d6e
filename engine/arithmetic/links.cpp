#include "engine/arithmetic/links.hpp"

#include <algorithm>
#include <cmath>

namespace convscope {
namespace {

/// Bounds the work where a unit depends on whole tensors, as through attention.
constexpr std::size_t kMostSlopes = 1 << 15;

void keep_steepest(std::vector<Slope>& slopes) {
    const auto steepness = [](const Slope& each) {
        return std::isnan(each.slope) ? INFINITY : std::abs(each.slope);
    };
    std::ranges::nth_element(slopes, slopes.begin() + kMostSlopes, std::greater{}, steepness);
    slopes.resize(kMostSlopes);
}

}  // namespace

LinkFinder::LinkFinder(std::shared_ptr<PassValues> values, std::set<TensorId> columns)
    : values_(std::move(values)),
      columns_(std::move(columns)),
      rectifiers_(rectifiers_of(values_->graph())) {}

/// The one value that `unit` is an activation or a copy of, if there is one.
std::optional<Unit> LinkFinder::plain_source(const Unit& unit) {
    const Node& node = *values_->graph().producer(unit.tensor);
    const int index = values_->index_of(unit);
    const auto is_column = [this](TensorId tensor) { return columns_.contains(tensor); };
    if (const Rectifier* rectifier = rectifier_ending_at(rectifiers_, unit.tensor);
        rectifier && std::ranges::none_of(rectifier->inner, is_column))
        return values_->unit_at(rectifier->input, index);
    if (is_one_of<op::Relu, op::Unary, op::Softmax, op::Lcn, op::Lrn, op::Reshape>(node.op))
        return values_->unit_at(node.inputs[0], index);
    if (!is_one_of<op::MaxPool, op::Permute, op::Concat>(node.op)) return std::nullopt;
    Slopes sources;
    pass_slopes_back(*values_, node, std::array{Slope{index, 1}}, sources);
    for (const auto& [tensor, slopes] : sources) {
        if (!slopes.empty()) return values_->unit_at(tensor, slopes.front().index);
    }
    return std::nullopt;
}

std::vector<Link> LinkFinder::plain_links(const Unit& from, const Unit& to) {
    const Graph& graph = values_->graph();
    std::vector<Link> links{{from, to, 1, values_->at(from), Link::Kind::Plain}};
    const auto* pool = graph.made_by<op::MaxPool>(to.tensor);
    if (!pool || graph.producer(to.tensor)->inputs[0] != from.tensor) return links;
    for (const int index : pool_window(pool->y, pool->x, values_->index_of(to))) {
        const Unit loser = values_->unit_at(from.tensor, index);
        if (loser != from) links.push_back({loser, to, 0, 0, Link::Kind::Plain});
    }
    return links;
}

void LinkFinder::merge(std::vector<Slope>& slopes, TensorId tensor) {
    const Graph& graph = values_->graph();
    sums_.resize(std::max<std::size_t>(sums_.size(), graph.tensors[tensor].count()));
    for (const auto& [index, slope] : slopes) sums_[index] += slope;
    for (auto& [index, slope] : slopes) slope = std::exchange(sums_[index], 0);
    std::erase_if(slopes, [](const Slope& each) { return each.slope == 0; });
}

LinkFinder::Reach LinkFinder::reach_from(const Unit& sum, bool passes_filters) {
    const Graph& graph = values_->graph();
    Reach reach;
    Slopes waiting{{sum.tensor, {{values_->index_of(sum), 1}}}};
    while (!waiting.empty()) {
        auto latest = waiting.extract(std::prev(waiting.end()));
        const TensorId tensor = latest.key();
        std::vector<Slope>& slopes = latest.mapped();
        merge(slopes, tensor);
        if (slopes.empty()) continue;
        if (tensor != sum.tensor && columns_.contains(tensor)) {
            reach.slopes.insert(std::move(latest));
            continue;
        }
        const Node& node = *graph.producer(tensor);
        reach.has_met_filters |= has_filters(node.op);
        if (has_filters(node.op) && !passes_filters) continue;
        if (slopes.size() > kMostSlopes) {
            keep_steepest(slopes);
            reach.is_exact = false;
        }
        for (auto& [index, slope] : slopes) {
            if (tensor != sum.tensor)
                slope *= ablation_factor(graph, values_->ablations(), tensor, index);
        }
        pass_slopes_back(*values_, node, slopes, waiting);
    }
    return reach;
}

Link LinkFinder::link(TensorId tensor, const Slope& slope, const Unit& to, Link::Kind kind) {
    return {values_->unit_at(tensor, slope.index), to, slope.slope,
            slope.slope * values_->at(tensor, slope.index), kind};
}

Links LinkFinder::links_into(const Unit& unit) {
    if (unit.tensor == Graph::kInput) return {};
    Unit sum = unit;
    while (const std::optional<Unit> source = plain_source(sum)) {
        if (columns_.contains(source->tensor)) return {plain_links(*source, unit)};
        sum = *source;
    }

    Reach whole = reach_from(sum, true);
    Links links{.is_exact = whole.is_exact};
    // Slopes add up over paths, so those that meet no filter can be told apart from the others.
    const bool has_other_paths = whole.has_met_filters || whole.slopes.size() > 1;
    for (const auto& [tensor, slopes] : reach_from(sum, false).slopes) {
        if (!has_other_paths || values_->graph().tensors[tensor].read_by.size() < 2) continue;
        for (const Slope& skip : slopes) {
            links.all.push_back(link(tensor, skip, unit, Link::Kind::Skip));
            whole.slopes[tensor].push_back({skip.index, -skip.slope});
        }
        merge(whole.slopes[tensor], tensor);
    }
    for (const auto& [tensor, slopes] : whole.slopes) {
        for (const Slope& slope : slopes)
            links.all.push_back(link(tensor, slope, unit, Link::Kind::Weighted));
    }
    return links;
}

}  // namespace convscope
