// What the workings of the operators share.
#pragma once

#include "engine/arithmetic/value_breakdown.hpp"

namespace convscope::working {

/// A tensor or a constant that a node reads.
class Operand {
public:
    /// `index` counts the node's constants too.
    Operand(const Snapshot& snapshot, const Node& node, int index = 0);

    Term term(int index, double weight = 1) const;
    std::vector<Term> row(const kernels::Rows& rows, int row) const;

private:
    SharedTensor values_;
    std::optional<TensorId> tensor_;
    int plane_ = 1;
};

/// The value at `index` in the output of `node`.
struct Subject {
    const Snapshot& snapshot;
    const Node& node;
    int index;

    Operand operand(int which = 0) const { return {snapshot, node, which}; }
    double weight(int at) const { return parameters_of(node.op)->weights->values[at]; }
    double bias(int at) const { return parameters_of(node.op)->bias->values[at]; }
};

double sum_of(std::span<const Term> terms);

/// Shows the terms with the largest results, and always `marked`. It adds no lines.
Working table_of(std::string formula, std::array<std::string_view, 3> headings,
                 std::vector<Term> terms, std::optional<int> marked = {});

/// The largest terms, the rest, and the bias.
Working weighted_sum(std::vector<Term> terms, std::optional<double> bias = {});

/// Layers that add up products.
Working of(const Subject& subject, const kernels::ConvProblem& conv);
Working of(const Subject& subject, const kernels::TransposedConvProblem& transposed);
Working of(const Subject& subject, const kernels::DenseProblem& dense);
Working of(const Subject& subject, const kernels::ScaleProblem& scale);
Working of(const Subject& subject, const kernels::ResampleProblem& resample);
Working of(const Subject& subject, const kernels::ProductProblem& product);

/// Layers that compare a value with its neighbours.
Working of(const Subject& subject, const kernels::MaxPoolProblem& pool);
Working of(const Subject& subject, const kernels::LcnProblem& lcn);
Working of(const Subject& subject, const kernels::SoftmaxProblem& softmax);
Working of(const Subject& subject, const kernels::ReduceProblem& reduce);
Working of(const Subject& subject, const kernels::NormaliseProblem& norm);
Working of(const Subject& subject, const kernels::LrnProblem& lrn);

}  // namespace convscope::working
