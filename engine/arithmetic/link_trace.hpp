// The links into one unit, and the strongest paths from there back to the input.
#pragma once

#include "engine/arithmetic/links.hpp"
#include "engine/graph/receptive_field.hpp"

namespace convscope {

struct LinkTrace {
    Unit unit;
    float value = 0;
    Field field;  ///< Its receptive field, within the input.
    /// Every link into the unit, and on through its activation as far as the first weights.
    /// The strongest come first.
    Links nearest;
    /// From there on: the links among the few units of each column that matter most.
    std::vector<Link> farther;
    /// The channels of each column that the links come from, the most important first.
    std::map<TensorId, std::vector<int>> channels;
};

/// Works a LinkTrace out, one unit at a time.
class LinkTracer {
public:
    static constexpr int kFollowedUnits = 5;

    LinkTracer(LinkFinder finder, const Unit& unit, LinkMeasure measure);

    /// Returns whether there is more to do.
    bool advance();
    LinkTrace& trace() { return trace_; }

private:
    /// A unit on the way, with the share of the first unit's links that leads to it.
    struct Lead {
        Unit unit;
        float share = 0;
        bool is_needed = false;  ///< It is the strongest source of a unit that was followed.
    };

    void follow(const Lead& lead);
    void choose_leads();
    void finish();

    LinkFinder finder_;
    LinkMeasure measure_;
    LinkTrace trace_;
    bool is_near_ = true;  ///< No weights have been passed yet.
    std::vector<Lead> leads_;
    std::map<TensorId, std::map<int, Lead>> candidates_;  ///< By their indices.
    std::vector<Unit> followed_;
};

}  // namespace convscope
