// The helpers from which each operator's ValueBreakdown is built.
#pragma once

#include "engine/arithmetic/value_breakdown.hpp"

namespace convscope::breakdown {

/// A tensor or a constant that a node reads.
class Operand {
public:
    /// `index` counts all of the node's operands, including its constants.
    Operand(const Snapshot& snapshot, const Node& node, int index = 0);

    const float* values() const { return values_->values.data(); }
    Term term(int index, double weight = 1) const;
    std::vector<Term> row(const kernels::Rows& rows, int row) const;

private:
    SharedTensor values_;
    std::optional<TensorId> tensor_;
    int plane_ = 1;
    ValueOrder order_;
};

/// The value to break down: the one at `index` in the output of `node`.
struct Subject {
    const Snapshot& snapshot;
    const Node& node;
    int index;

    Operand operand(int which = 0) const { return {snapshot, node, which}; }
    double weight(int at) const { return parameters_of(node.op)->weights->values[at]; }
    double bias(int at) const { return parameters_of(node.op)->bias->values[at]; }
};

double sum_of(std::span<const Term> terms);

/// Builds a table of the terms with the largest results, plus `marked`. It leaves `lines` empty.
ValueBreakdown table_of(std::string formula, std::array<std::string_view, 3> headings,
                        std::vector<Term> terms, std::optional<int> marked = {});

/// Breaks down sum(weight * input) + bias into its largest terms, the rest, and the bias.
ValueBreakdown weighted_sum(std::vector<Term> terms, std::optional<double> bias = {});

/// These break down the layers that compute weighted sums.
ValueBreakdown of(const Subject& subject, const kernels::ConvProblem& conv);
ValueBreakdown of(const Subject& subject, const kernels::TransposedConvProblem& transposed);
ValueBreakdown of(const Subject& subject, const kernels::VolumeConvProblem& conv);
ValueBreakdown of(const Subject& subject, const kernels::DenseProblem& dense);
ValueBreakdown of(const Subject& subject, const kernels::ScaleProblem& scale);
ValueBreakdown of(const Subject& subject, const kernels::ResampleProblem& resample);
ValueBreakdown of(const Subject& subject, const kernels::ProductProblem& product);

/// These break down pooling, softmax, reductions and normalisation.
ValueBreakdown of(const Subject& subject, const kernels::MaxPoolProblem& pool);
ValueBreakdown of(const Subject& subject, const kernels::LcnProblem& lcn);
ValueBreakdown of(const Subject& subject, const kernels::SoftmaxProblem& softmax);
ValueBreakdown of(const Subject& subject, const kernels::ReduceProblem& reduce);
ValueBreakdown of(const Subject& subject, const kernels::NormaliseProblem& norm);
ValueBreakdown of(const Subject& subject, const kernels::LrnProblem& lrn);

}  // namespace convscope::breakdown
