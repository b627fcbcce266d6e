#include "engine/arithmetic/link_trace.hpp"

#include <algorithm>
#include <cmath>

namespace convscope {
namespace {

/// The sources of a unit that may be followed, and that are drawn if they are in the input.
constexpr std::size_t kStrongestSources = 48;
constexpr std::size_t kSourcesInInput = 9;

/// NaN outranks every number, so that the paths lead to where it came from.
float strength_of(const Link& link, LinkMeasure measure) {
    constexpr float kLargest = 1e30F;
    const float size = std::abs(link.measured(measure));
    return size < kLargest ? size : kLargest;
}

/// Keeps the `most` strongest, in order. Where contributions tie, as at zero, the weights decide.
void rank_links(std::vector<Link>& links, LinkMeasure measure, std::size_t most) {
    const auto rank = [measure](const Link& link) {
        return std::pair(strength_of(link, measure), strength_of(link, LinkMeasure::Weight));
    };
    if (most < links.size()) {
        std::ranges::nth_element(links, links.begin() + most, std::greater{}, rank);
        links.resize(most);
    }
    std::ranges::stable_sort(links, std::greater{}, rank);
}

}  // namespace

LinkTracer::LinkTracer(LinkFinder finder, const Unit& unit, LinkMeasure measure)
    : finder_(std::move(finder)), measure_(measure), leads_{{unit, 1}} {
    const Graph& graph = finder_.values().graph();
    trace_.unit = unit;
    trace_.value = finder_.values().at(unit);
    trace_.field = clipped_to_input(graph, receptive_field(graph, unit.tensor, unit.position));
}

void LinkTracer::follow(const Lead& lead) {
    followed_.push_back(lead.unit);
    auto [links, is_exact] = finder_.links_into(lead.unit);
    if (links.empty()) return;
    double total = 0;
    for (const Link& link : links) total += strength_of(link, measure_);
    rank_links(links, measure_, is_near_ ? links.size() : kStrongestSources);

    for (std::size_t i = 0; i < std::min(links.size(), kStrongestSources); ++i) {
        const Link& link = links[i];
        const bool is_in_input = link.from.tensor == Graph::kInput;
        if (link.weight == 0) continue;
        if (!is_near_ && (!is_in_input || i < kSourcesInInput)) trace_.farther.push_back(link);
        if (is_in_input) continue;
        Lead& source = candidates_[link.from.tensor][finder_.values().index_of(link.from)];
        source.unit = link.from;
        source.is_needed |= i == 0;
        if (total > 0) source.share += lead.share * strength_of(link, measure_) / total;
    }
    if (!is_near_) return;
    is_near_ = links.front().kind == Link::Kind::Plain;
    trace_.nearest.is_exact = is_exact;
    trace_.nearest.all.insert(trace_.nearest.all.end(), links.begin(), links.end());
}

/// From the latest column that links come from.
void LinkTracer::choose_leads() {
    const auto latest = candidates_.extract(std::prev(candidates_.end()));
    std::vector<Lead> ranked;
    for (const auto& [index, lead] : latest.mapped()) ranked.push_back(lead);
    // Neighbours in one map would all tell the same story, so each makes way for other channels.
    while (!ranked.empty() && std::ssize(leads_) < kFollowedUnits) {
        const auto best = std::ranges::max_element(ranked, {}, [this](const Lead& lead) {
            const auto alike = std::ranges::count(
                leads_, lead.unit.channel, [](const Lead& each) { return each.unit.channel; });
            return std::pair(lead.is_needed, lead.share / static_cast<float>(1 + 3 * alike));
        });
        leads_.push_back(*best);
        ranked.erase(best);
    }
    // Shares shrink with every column, and would underflow in a deep network.
    if (const float largest = std::ranges::max(leads_, {}, &Lead::share).share; largest > 0) {
        for (Lead& lead : leads_) lead.share /= largest;
    }
    std::ranges::reverse(leads_);
}

void LinkTracer::finish() {
    std::erase_if(trace_.farther, [this](const Link& link) {
        return link.from.tensor != Graph::kInput && std::ranges::count(followed_, link.from) == 0;
    });
    std::set<std::pair<TensorId, int>> listed;
    const auto list = [&](const Unit& unit) {
        if (listed.emplace(unit.tensor, unit.channel).second)
            trace_.channels[unit.tensor].push_back(unit.channel);
    };
    std::ranges::for_each(followed_, list);
    std::ranges::for_each(trace_.nearest.all, list, &Link::from);
    std::ranges::for_each(trace_.farther, list, &Link::from);
}

bool LinkTracer::advance() {
    const Lead lead = leads_.back();
    leads_.pop_back();
    follow(lead);
    if (leads_.empty() && !candidates_.empty()) choose_leads();
    if (leads_.empty()) finish();
    return !leads_.empty();
}

}  // namespace convscope
