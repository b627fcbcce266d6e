// Value breakdowns for the layers that compute weighted sums, such as convolutions.
#include <fmt/core.h>

#include "engine/arithmetic/terms.hpp"
#include "kernels/common/volume_conv.hpp"

namespace convscope::breakdown {

using namespace kernels;

ValueBreakdown weighted_sum(std::vector<Term> terms, std::optional<double> bias) {
    const std::size_t count = terms.size();
    const double total = sum_of(terms);
    ValueBreakdown breakdown = table_of(std::string("Each input times its weight, all added up") +
                                            (bias ? ", plus the bias." : "."),
                                        {"Input", "× Weight", "= Product"}, std::move(terms));
    const Part& shown = breakdown.parts.front();
    const std::size_t others = count - shown.terms.size();
    breakdown.lines = {
        {others == 0 ? "Products" : fmt::format("The {} largest", shown.terms.size()), shown.sum}};
    if (others > 0)
        breakdown.lines.push_back({fmt::format("+ the other {}", others), total - shown.sum});
    if (bias) breakdown.lines.push_back({"+ bias", *bias});
    breakdown.result = total + bias.value_or(0);
    return breakdown;
}

ValueBreakdown of(const Subject& subject, const ConvProblem& conv) {
    const Operand input = subject.operand();
    const int plane = subject.index / conv.out_plane();
    const int y = subject.index % conv.out_plane() / conv.x.output;
    const int x = subject.index % conv.x.output;
    const int filter = plane % conv.out_channels;
    ValueBreakdown breakdown{
        .kind = ValueBreakdown::Kind::Filter,
        .formula = "The patch times the filter, added up over every input channel, plus the bias.",
        .width = conv.x.kernel};
    for (int in = 0; in < conv.group_inputs(); ++in) {
        Part& part =
            breakdown.parts.emplace_back(plane / conv.group_outputs() * conv.group_inputs() + in);
        for (int tap = 0; tap < conv.taps(); ++tap) {
            const int row = conv.y.source(y, tap / conv.x.kernel);
            const int column = conv.x.source(x, tap % conv.x.kernel);
            const double weight = subject.weight(filter * conv.depth() + in * conv.taps() + tap);
            part.terms.push_back(
                conv.y.contains(row) && conv.x.contains(column)
                    ? input.term(part.channel * conv.in_plane() + row * conv.x.input + column,
                                 weight)
                    : Term{.weight = weight});
        }
        breakdown.result += part.sum = sum_of(part.terms);
    }
    breakdown.lines = {
        {conv.group_inputs() == 1 ? "Products"
                                  : fmt::format("All {} channels", conv.group_inputs()),
         breakdown.result},
        {"+ bias", subject.bias(filter)}};
    breakdown.result += subject.bias(filter);
    return breakdown;
}

ValueBreakdown of(const Subject& subject, const VolumeConvProblem& conv) {
    const Operand input = subject.operand();
    std::vector<Term> terms;
    for_each_term(conv, subject.index, [&](int index, int weight) {
        terms.push_back(input.term(index, subject.weight(weight)));
    });
    const int channels = conv.is_transposed ? conv.planar.in_channels : conv.planar.out_channels;
    const int voxels = conv.output_count() / conv.planar.batch / channels;
    return weighted_sum(std::move(terms), subject.bias(subject.index / voxels % channels));
}

ValueBreakdown of(const Subject& subject, const TransposedConvProblem& transposed) {
    const ConvProblem& conv = transposed.mirror;
    const Operand input = subject.operand();
    const int plane = subject.index / conv.in_plane();
    const int first = plane / conv.group_inputs() * conv.group_outputs();
    std::vector<Term> terms;
    for (int tap = 0; tap < conv.taps(); ++tap) {
        const int y =
            conv.y.reader(subject.index % conv.in_plane() / conv.x.input, tap / conv.x.kernel);
        const int x = conv.x.reader(subject.index % conv.x.input, tap % conv.x.kernel);
        if (y < 0 || x < 0) continue;
        for (int from = first; from < first + conv.group_outputs(); ++from) {
            const int weight = from % conv.out_channels * conv.depth() +
                               plane % conv.group_inputs() * conv.taps() + tap;
            terms.push_back(input.term(from * conv.out_plane() + y * conv.x.output + x,
                                       subject.weight(weight)));
        }
    }
    return weighted_sum(std::move(terms), subject.bias(plane % conv.in_channels));
}

ValueBreakdown of(const Subject& subject, const DenseProblem& dense) {
    const Operand input = subject.operand();
    const int out = subject.index % dense.outputs;
    std::vector<Term> terms(dense.inputs);
    for (int in = 0; in < dense.inputs; ++in)
        terms[in] = input.term(subject.index / dense.outputs * dense.inputs + in,
                               subject.weight(in * dense.outputs + out));
    return weighted_sum(std::move(terms), subject.bias(out));
}

ValueBreakdown of(const Subject& subject, const ScaleProblem& scale) {
    const int channel = subject.index / scale.rows.inner % scale.rows.length;
    return weighted_sum({subject.operand().term(subject.index, subject.weight(channel))},
                        subject.bias(channel));
}

ValueBreakdown of(const Subject& subject, const ResampleProblem& resample) {
    std::vector<Tap> taps{{subject.index, 1}};
    double filled = 0;
    for (auto map = resample.maps->rbegin(); map != resample.maps->rend(); ++map) {
        const int inner = map->input.inner;
        std::vector<Tap> earlier;
        for (const auto& [index, weight] : taps) {
            const int place = index / inner % map->outputs();
            const int start =
                map->input.start(index / inner / map->outputs() * inner + index % inner);
            if (map->starts[place] == map->starts[place + 1]) filled += weight * resample.fill;
            for (int i = map->starts[place]; i < map->starts[place + 1]; ++i)
                earlier.push_back(
                    {start + map->taps[i].source * inner, weight * map->taps[i].weight});
        }
        taps = std::move(earlier);
    }
    const Operand input = subject.operand();
    std::vector<Term> terms;
    if (taps.empty() || filled != 0) terms.push_back({.value = filled, .result = filled});
    for (const auto& [index, weight] : taps) terms.push_back(input.term(index, weight));
    return weighted_sum(std::move(terms));
}

ValueBreakdown of(const Subject& subject, const ProductProblem& product) {
    const int matrix = subject.index / product.columns / product.rows;
    const int row = subject.index / product.columns % product.rows;
    const int left = matrix % product.stored[0] * product.matrix_size(0) + row * product.depth;
    const int right =
        matrix % product.stored[1] * product.matrix_size(1) + subject.index % product.columns;
    const std::array operands{subject.operand(0), subject.operand(1)};
    std::vector<Term> terms(product.depth);
    for (int k = 0; k < product.depth; ++k)
        terms[k] = operands[0].term(left + k, operands[1].term(right + k * product.columns).value);
    return weighted_sum(std::move(terms));
}

}  // namespace convscope::breakdown
