// How one value was computed, worked out again in double precision from the layer's inputs.
#pragma once

#include "engine/runtime/ablation.hpp"
#include "engine/runtime/snapshot.hpp"

namespace convscope {

struct Term {
    std::optional<Unit> source;  ///< None for padding or a constant.
    double value = 0;
    double weight = 1;
    double result = 0;
};

/// The terms that come from one channel.
struct Part {
    int channel = 0;
    std::vector<Term> terms;
    double sum = 0;
};

struct ValueBreakdown {
    enum class Kind : std::uint8_t {
        Given,   ///< Nothing was computed.
        Filter,  ///< A part for each input channel, whose terms are a patch times the filter.
        Window,  ///< One part, whose terms are a window.
        Table,   ///< One part, whose terms are those that matter most.
        Curve,   ///< One term, to which `unary_op` is applied.
    };

    struct Line {
        std::string label;
        double value = 0;
    };

    Kind kind = Kind::Given;
    std::string formula;
    int width = 1;  ///< The width of the patch or window.
    std::vector<Part> parts;
    std::optional<int> marked;  ///< The term that wins, or the value's own input.
    /// The headings of the value, weight and result columns. An empty heading hides its column.
    std::array<std::string_view, 3> headings;
    kernels::UnaryOp unary_op;
    std::vector<Line> lines;  ///< The steps from the terms to the result.
    double result = 0;
    float stored = 0;  ///< What the kernel wrote.
};

/// `ablations` are those that the snapshot was run with.
ValueBreakdown break_down(const Snapshot& snapshot, const Unit& unit,
                          std::span<const Ablation> ablations = {});

}  // namespace convscope
