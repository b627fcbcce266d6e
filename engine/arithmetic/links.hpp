// The links that feed a unit from the earlier columns of a picture of the network.
#pragma once

#include <set>

#include "engine/arithmetic/slopes.hpp"
#include "engine/graph/rectifiers.hpp"

namespace convscope {

enum class LinkMeasure : std::uint8_t { Weight, Contribution };

struct Link {
    enum class Kind : std::uint8_t {
        Weighted,
        Skip,   ///< It goes round the filters of a block.
        Plain,  ///< An activation or a max pool. Its weight is 1, or 0 if it loses in the pool.
    };

    Unit from;
    Unit to;
    /// d sum / d from, where `sum` is the value of `to` before its own activation. Across one layer
    /// this is the layer's weight. Across several it is the product of the weights, added up over
    /// the paths that this input leaves open.
    float weight = 0;
    float contribution = 0;  ///< weight * the value of `from`
    Kind kind = Kind::Weighted;

    float measured(LinkMeasure measure) const {
        return measure == LinkMeasure::Weight ? weight : contribution;
    }
};

struct Links {
    std::vector<Link> all;
    /// If not, too many values lay between two columns, and the weakest were left out.
    bool is_exact = true;
};

class LinkFinder {
public:
    /// `columns` must hold the input.
    LinkFinder(std::shared_ptr<PassValues> values, std::set<TensorId> columns);

    PassValues& values() { return *values_; }
    Links links_into(const Unit& unit);

private:
    struct Reach {
        Slopes slopes;  ///< At the columns, each index once.
        bool has_met_filters = false;
        bool is_exact = true;
    };

    std::optional<Unit> plain_source(const Unit& unit);
    std::vector<Link> plain_links(const Unit& from, const Unit& to);
    Reach reach_from(const Unit& sum, bool passes_filters);
    void merge(std::vector<Slope>& slopes, TensorId tensor);
    Link link(TensorId tensor, const Slope& slope, const Unit& to, Link::Kind kind);

    std::shared_ptr<PassValues> values_;
    std::set<TensorId> columns_;
    std::vector<Rectifier> rectifiers_;
    std::vector<float> sums_;  ///< All zero between calls of `merge`.
};

}  // namespace convscope
