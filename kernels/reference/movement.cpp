#include <algorithm>
#include <ranges>
#include <vector>

#include "kernels/reference/reference.hpp"

namespace convscope::kernels::reference {
namespace {

/// Calls `visit(output index, input index, weight)` for each tap.
template <class Visit>
void for_each_tap(const AxisMap& map, int batch, Visit visit) {
    const int inner = map.input.inner;
    for (int index = 0; index < batch * map.output().count(); ++index) {
        const int output = index / inner % map.outputs();
        const int first = index / inner / map.outputs() * map.input.length * inner + index % inner;
        for (int i = map.starts[output]; i < map.starts[output + 1]; ++i) {
            visit(index, first + map.taps[i].source * inner, map.taps[i].weight);
        }
    }
}

}  // namespace

void run(const PermuteProblem& permute, const Buffers& buffers) {
    for (int i = 0; i < permute.output_count(); ++i) {
        buffers.output[i] = buffers.input[permute.strided.offset(i)];
    }
}

void run_backward(const PermuteProblem& permute, const Buffers& buffers) {
    for (int i = 0; i < permute.output_count(); ++i) {
        buffers.output[permute.strided.offset(i)] = buffers.input[i];
    }
}

void run(const ResampleProblem& resample, const Buffers& buffers) {
    std::vector<double> values(buffers.input, buffers.input + resample.input_count());
    for (const AxisMap& map : *resample.maps) {
        std::vector<double> sums(resample.batch * map.output().count(), resample.fill);
        std::vector<bool> has_taps(sums.size());
        for_each_tap(map, resample.batch, [&](int out, int in, double weight) {
            sums[out] = (has_taps[out] ? sums[out] : 0) + weight * values[in];
            has_taps[out] = true;
        });
        values = sums;
    }
    std::ranges::copy(values, buffers.output);
}

void run_backward(const ResampleProblem& resample, const Buffers& buffers) {
    std::vector<double> values(buffers.input, buffers.input + resample.output_count());
    for (auto map = resample.maps->rbegin(); map != resample.maps->rend(); ++map) {
        std::vector<double> sums(resample.batch * map->input.count());
        for_each_tap(*map, resample.batch,
                     [&](int out, int in, double weight) { sums[in] += weight * values[out]; });
        values = sums;
    }
    std::ranges::copy(values, buffers.output);
}

void run(const ConcatProblem& concat, const Buffers& buffers) {
    float* output = buffers.output;
    for (int run = 0; run < concat.runs; ++run) {
        for (std::size_t i = 0; i < concat.parts.size(); ++i) {
            const auto [length, runs] = concat.parts[i];
            output = std::copy_n(buffers.operands[i] + run % runs * length, length, output);
        }
    }
}

void run_backward(const ConcatProblem& concat, const Buffers& buffers) {
    const float* gradient = buffers.input;
    for (int run = 0; run < concat.runs; ++run) {
        for (int i = 0; i < std::ssize(concat.parts); ++i) {
            const int length = concat.parts[i].length;
            if (i == buffers.operand) std::copy_n(gradient, length, buffers.output + run * length);
            gradient += length;
        }
    }
}

}  // namespace convscope::kernels::reference
