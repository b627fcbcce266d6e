#include "engine/arithmetic/slopes.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <stdexcept>

#include "engine/graph/lowering.hpp"
#include "kernels/common/elementwise.hpp"
#include "kernels/common/picking.hpp"
#include "kernels/common/volume_conv.hpp"

namespace convscope {
namespace {

/// Visits a node's problem.
class SlopesBack {
public:
    SlopesBack(PassValues& values, const Node& node, std::span<const Slope> output, Slopes& earlier)
        : values_(values), node_(node), output_(output) {
        auto input = node.inputs.begin();
        for (std::size_t i = 0; i < std::max(node.constants.size(), std::size_t{1}); ++i) {
            const bool is_constant = i < node.constants.size() && node.constants[i];
            tensors_.push_back(is_constant ? -1 : *input++);
            slopes_.push_back(is_constant ? nullptr : &earlier[tensors_.back()]);
        }
    }

    void operator()(const kernels::ConvProblem& conv) const {
        // All the filters at one place read the same patch, so their weights are added up first.
        std::map<std::pair<int, int>, std::vector<Slope>> filters_by_patch;
        for (const auto& [index, slope] : output_) {
            const int plane = index / conv.out_plane();
            filters_by_patch[{plane / conv.group_outputs(), index % conv.out_plane()}].push_back(
                {plane % conv.out_channels, slope});
        }
        for (const auto& [patch, filters] : filters_by_patch)
            add_patch(conv, patch.first, patch.second, mixed_filter(filters, conv.depth()));
    }

    void operator()(const kernels::TransposedConvProblem& transposed) const {
        for (const Slope& each : output_) add_transposed(transposed.mirror, each);
    }

    void operator()(const kernels::VolumeConvProblem& conv) const {
        for (const Slope& each : output_) {
            for_each_term(conv, each.index, [&](int index, int weight) {
                add(index, each.slope * weights()[weight]);
            });
        }
    }

    void operator()(const kernels::GatherProblem& gather) const {
        const Floats indices = indices_of(gather.picks);
        for (const auto& [index, slope] : output_) {
            const int source = gathered_from(gather.picks, indices.data(), index);
            if (source >= 0) add(source, slope);
        }
    }
    void operator()(const kernels::ScatterProblem& scatter) const {
        const Floats indices = indices_of(scatter.picks);
        for (const Slope& each : output_) {
            const float result = values_.at(node_.output, each.index);
            for_each_update(scatter.picks, indices.data(), each.index, [&](int pick) {
                add(pick,
                    each.slope * kernels::scatter_slope(scatter.combine, input(pick), result));
            });
        }
    }
    void operator()(const kernels::TopKProblem& /*top*/) const {}

    void operator()(const kernels::DenseProblem& dense) const {
        std::map<int, std::vector<Slope>> units_by_row;
        for (const auto& [index, slope] : output_)
            units_by_row[index / dense.outputs].push_back({index % dense.outputs, slope});
        const Floats& all = weights();
        for (const auto& [row, units] : units_by_row) {
            for (int in = 0; in < dense.inputs; ++in) {
                float sum = 0;
                for (const auto& [out, slope] : units) sum += slope * all[in * dense.outputs + out];
                add(row * dense.inputs + in, sum);
            }
        }
    }

    void operator()(const kernels::MaxPoolProblem& pool) const {
        for (const auto& [index, slope] : output_)
            add_largest(pool_window(pool.y, pool.x, index), slope);
    }
    void operator()(const kernels::FusedProblem auto& /*problem*/) const {
        throw std::logic_error("a node was lowered to a fused problem");
    }

    void operator()(const kernels::ReluProblem& /*relu*/) const {
        add_each([this](int index) { return input(index) <= 0 ? 0.0F : 1.0F; });
    }
    void operator()(const kernels::UnaryProblem& unary) const {
        add_each([&](int index) {
            const float x = input(index);
            return kernels::slope(unary.unary_op, x, kernels::evaluate(unary.unary_op, x));
        });
    }
    void operator()(const kernels::ScaleProblem& scale) const {
        add_each(
            [&](int index) { return weights()[index / scale.rows.inner % scale.rows.length]; });
    }
    void operator()(const kernels::SoftmaxProblem& softmax) const {
        add_each([&](int index) { return softmax.is_log ? 1 : values_.at(node_.output, index); });
    }

    void operator()(const kernels::LcnProblem& lcn) const {
        add_each([&](int index) {
            const std::vector<int> window = pool_window({lcn.height, lcn.height, 3, 1, 1},
                                                        {lcn.width, lcn.width, 3, 1, 1}, index);
            return 1 / std::max(std::sqrt(variance_of(window, 9)), 1.0F);
        });
    }
    void operator()(const kernels::LrnProblem& lrn) const {
        add_each([&](int index) {
            float squares = 0;
            for (int step = -lrn.before(); step <= lrn.after(); ++step) {
                if (!lrn.has_channel(lrn.channel_of(index) + step)) continue;
                const float neighbour = input(index + step * lrn.rows.inner);
                squares += neighbour * neighbour;
            }
            return std::pow(lrn.bias + lrn.alpha / lrn.size * squares, -lrn.beta);
        });
    }
    void operator()(const kernels::NormaliseProblem& norm) const {
        const kernels::Rows& rows = norm.rows;
        std::map<int, float> variances;
        add_each([&](int index) {
            const int row = index / rows.inner / rows.length * rows.inner + index % rows.inner;
            if (!variances.contains(row))
                variances[row] = variance_of(indices_in(rows, row), rows.length);
            const int gain =
                norm.first_gain(row) + index / rows.inner % rows.length / norm.values_per_gain;
            return weights()[gain] / std::sqrt(variances[row] + norm.epsilon);
        });
    }

    void operator()(const kernels::ReduceProblem& reduce) const {
        const bool is_mean = reduce.reduction == kernels::Reduction::Mean;
        for (const auto& [row, slope] : output_) {
            const std::vector<int> indices = indices_in(reduce.rows, row);
            if (!is_mean && reduce.reduction != kernels::Reduction::Sum) {
                add_largest(indices, slope, is_minimum(reduce.reduction) ? -1 : 1);
                continue;
            }
            for (const int index : indices)
                add(index, is_mean ? slope / reduce.rows.length : slope);
        }
    }

    void operator()(const kernels::BinaryProblem& binary) const {
        const bool is_sum = binary.arithmetic == kernels::Arithmetic::Add;  // It needs no reads.
        for (const auto& [index, slope] : output_) {
            const std::array at{binary.indexers[0].offset(index), binary.indexers[1].offset(index)};
            const float a = is_sum ? 0 : input(at[0], 0);
            const float b = is_sum ? 0 : input(at[1], 1);
            for (const int operand : {0, 1})
                add(at[operand], slope * kernels::slope(binary.arithmetic, operand, a, b), operand);
        }
    }

    void operator()(const kernels::ProductProblem& product) const {
        for (const auto& [index, slope] : output_) {
            const int matrix = index / product.columns / product.rows;
            const int left = matrix % product.stored[0] * product.matrix_size(0) +
                             index / product.columns % product.rows * product.depth;
            const int right =
                matrix % product.stored[1] * product.matrix_size(1) + index % product.columns;
            for (int k = 0; k < product.depth; ++k) {
                add(left + k, slope * input(right + k * product.columns, 1), 0);
                add(right + k * product.columns, slope * input(left + k, 0), 1);
            }
        }
    }

    void operator()(const kernels::PermuteProblem& permute) const {
        for (const auto& [index, slope] : output_) add(permute.strided.offset(index), slope);
    }

    void operator()(const kernels::ConcatProblem& concat) const {
        const int width = concat.width();
        for (const auto& [index, slope] : output_) {
            int place = index % width;
            int part = 0;
            while (place >= concat.parts[part].length) place -= concat.parts[part++].length;
            const auto [length, runs] = concat.parts[part];
            add(index / width % runs * length + place, slope, part);
        }
    }

    void operator()(const kernels::ResampleProblem& resample) const {
        std::vector<Slope> slopes(output_.begin(), output_.end());
        for (const kernels::AxisMap& map : *resample.maps | std::views::reverse) {
            const int inner = map.input.inner;
            std::vector<Slope> before;
            for (const auto& [index, slope] : slopes) {
                const int place = index / inner % map.outputs();
                const int start =
                    map.input.start(index / inner / map.outputs() * inner + index % inner);
                for (int i = map.starts[place]; i < map.starts[place + 1]; ++i)
                    before.push_back(
                        {start + map.taps[i].source * inner, slope * map.taps[i].weight});
            }
            slopes = std::move(before);
        }
        for (const auto& [index, slope] : slopes) add(index, slope);
    }

    /// For a node whose output `i` depends on its input `i` alone.
    template <class Derivative>
    void add_each(Derivative derivative) const {
        for (const auto& [index, slope] : output_) add(index, slope * derivative(index));
    }

private:
    static bool is_minimum(kernels::Reduction reduction) {
        using enum kernels::Reduction;
        return reduction == Min || reduction == FirstArgMin || reduction == LastArgMin;
    }

    static std::vector<int> indices_in(const kernels::Rows& rows, int row) {
        std::vector<int> indices(rows.length);
        for (int i = 0; i < rows.length; ++i) indices[i] = rows.start(row) + i * rows.inner;
        return indices;
    }

    const Floats& weights() const { return parameters_of(node_.op)->weights->values; }

    float input(int index, int operand = 0) const {
        return slopes_[operand] ? values_.at(tensors_[operand], index)
                                : node_.constants[operand]->values[index];
    }

    Floats indices_of(const kernels::Picks& picks) const {
        Floats indices(picks.indices.extent());
        for (int i = 0; i < std::ssize(indices); ++i) indices[i] = input(i, 1);
        return indices;
    }

    void add(int index, float slope, int operand = 0) const {
        if (slope != 0 && slopes_[operand]) slopes_[operand]->push_back({index, slope});
    }

    /// The first of the largest wins, and NaN beats any number.
    void add_largest(std::span<const int> indices, float slope, float sign = 1) const {
        const auto rank = [&](int index) {
            return std::pair(std::isnan(input(index)), sign * input(index));
        };
        if (!indices.empty()) add(*std::ranges::max_element(indices, {}, rank), slope);
    }

    /// Of these inputs, and as many zeros as make up `count`.
    float variance_of(std::span<const int> indices, int count) const {
        double sum = 0;
        double squares = 0;
        for (const int index : indices) {
            const double value = input(index);
            sum += value;
            squares += value * value;
        }
        return static_cast<float>(std::max(squares / count - sum * sum / count / count, 0.0));
    }

    /// sum(filters) slope * weights[filter]
    std::vector<float> mixed_filter(std::span<const Slope> filters, int depth) const {
        std::vector<float> mixed(depth);
        for (const auto [filter, slope] : filters) {
            const float* own = &weights()[filter * depth];
            for (int i = 0; i < depth; ++i) mixed[i] += slope * own[i];
        }
        return mixed;
    }

    void add_patch(const kernels::ConvProblem& conv, int group, int position,
                   std::span<const float> filter) const {
        for (int tap = 0; tap < conv.taps(); ++tap) {
            const int row = conv.y.source(position / conv.x.output, tap / conv.x.kernel);
            const int column = conv.x.source(position % conv.x.output, tap % conv.x.kernel);
            if (!conv.y.contains(row) || !conv.x.contains(column)) continue;
            for (int in = 0; in < conv.group_inputs(); ++in)
                add((group * conv.group_inputs() + in) * conv.in_plane() + row * conv.x.input +
                        column,
                    filter[in * conv.taps() + tap]);
        }
    }

    void add_transposed(const kernels::ConvProblem& conv, const Slope& output) const {
        const auto [plane, position] = std::div(output.index, conv.in_plane());
        const int first = plane / conv.group_inputs() * conv.group_outputs();
        for (int tap = 0; tap < conv.taps(); ++tap) {
            const int y = conv.y.reader(position / conv.x.input, tap / conv.x.kernel);
            const int x = conv.x.reader(position % conv.x.input, tap % conv.x.kernel);
            if (y < 0 || x < 0) continue;
            for (int from = first; from < first + conv.group_outputs(); ++from) {
                const float weight = weights()[from % conv.out_channels * conv.depth() +
                                               plane % conv.group_inputs() * conv.taps() + tap];
                add(from * conv.out_plane() + y * conv.x.output + x, output.slope * weight);
            }
        }
    }

    PassValues& values_;
    const Node& node_;
    std::span<const Slope> output_;
    // For each operand. A constant has no slopes.
    std::vector<TensorId> tensors_;
    std::vector<std::vector<Slope>*> slopes_;
};

}  // namespace

void pass_slopes_back(PassValues& values, const Node& node, std::span<const Slope> output,
                      Slopes& earlier) {
    const SlopesBack back(values, node, output, earlier);
    if (const auto problem = lower(values.graph(), node, 1)) return std::visit(back, *problem);
    back.add_each([](int /*index*/) { return 1.0F; });
}

std::vector<int> pool_window(const kernels::Axis& y, const kernels::Axis& x, int index) {
    const int plane = index / (y.output * x.output);
    std::vector<int> window;
    for (int tap = 0; tap < y.kernel * x.kernel; ++tap) {
        const int row = y.source(index / x.output % y.output, tap / x.kernel);
        const int column = x.source(index % x.output, tap % x.kernel);
        if (y.contains(row) && x.contains(column))
            window.push_back((plane * y.input + row) * x.input + column);
    }
    return window;
}

}  // namespace convscope
