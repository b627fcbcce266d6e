// Convolutions whose filters see one channel, where a matrix product would be one row high.
//
// The input plane is first dealt out by stride, with its padding, into phases: what a tap reads is
// then one unbroken run for the whole plane, whatever the stride and however narrow the plane.
#include "kernels/cpu/depthwise.hpp"

#include <algorithm>
#include <vector>

#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

class Phases {
public:
    explicit Phases(const ConvProblem& conv)
        : y_(conv.y),
          x_(conv.x),
          pitch_(x_.output + (x_.kernel - 1) * x_.dilation / x_.stride),
          height_(y_.output + (y_.kernel - 1) * y_.dilation / y_.stride) {}

    int pitch() const { return pitch_; }
    int size() const { return y_.stride * x_.stride * height_ * pitch_; }
    /// The outputs, with the gaps between their rows.
    int run() const { return (y_.output - 1) * pitch_ + x_.output; }
    int tap_start(int tap) const {
        return place(tap / x_.kernel * y_.dilation, tap % x_.kernel * x_.dilation);
    }

    /// Calls `visit(index in the plane, its step, index in the phases, count)` for each run.
    template <class Visit>
    void for_each_run(Visit visit) const {
        const int rows = std::min(y_.input, height_ * y_.stride - y_.pad);
        const int columns = std::min(x_.input, pitch_ * x_.stride - x_.pad);
        for (int column = 0; column < std::min(x_.stride, columns); ++column) {
            const int count = divide_up(columns - column, x_.stride);
            for (int row = 0; row < rows; ++row) {
                visit(row * x_.input + column, x_.stride, place(row + y_.pad, column + x_.pad),
                      count);
            }
        }
    }

private:
    int place(int row, int column) const {
        const int phase = row % y_.stride * x_.stride + column % x_.stride;
        return (phase * height_ + row / y_.stride) * pitch_ + column / x_.stride;
    }

    Axis y_;
    Axis x_;
    int pitch_;
    int height_;
};

CONVSCOPE_VECTORISED void add_scaled(const float* __restrict terms, float weight, int count,
                                     float* __restrict sums) {
    for (int i = 0; i < count; ++i) sums[i] += weight * terms[i];
}

}  // namespace

bool suits_depthwise(const ConvProblem& conv) {
    const bool is_sparse = conv.y.stride > conv.y.input || conv.x.stride > conv.x.input ||
                           conv.y.pad > 4 * conv.y.input || conv.x.pad > 4 * conv.x.input;
    return conv.groups > 1 && conv.group_inputs() == 1 && !is_sparse;
}

void convolve_depthwise(const ConvProblem& conv, const Buffers& buffers) {
    const Phases phases(conv);
#pragma omp parallel if (conv.output_count() * 4LL > kWorthThreads)
    {
        std::vector<float> dealt(phases.size());
        std::vector<float> sums(phases.run());
#pragma omp for
        for (int plane = 0; plane < conv.batch * conv.out_channels; ++plane) {
            const int channel = plane % conv.out_channels;
            const float* input = buffers.input + plane / conv.group_outputs() * conv.in_plane();
            phases.for_each_run([&](int from, int step, int to, int count) {
                for (int i = 0; i < count; ++i) dealt[to + i] = input[from + i * step];
            });
            std::ranges::fill(sums, buffers.bias ? buffers.bias[channel] : 0.0F);
            for (int tap = 0; tap < conv.taps(); ++tap) {
                add_scaled(&dealt[phases.tap_start(tap)],
                           buffers.weights[channel * conv.taps() + tap], phases.run(), sums.data());
            }
            const int first = plane * conv.out_plane();
            for (int y = 0; y < conv.y.output; ++y) {
                std::copy_n(&sums[y * phases.pitch()], conv.x.output,
                            buffers.output + first + y * conv.x.output);
            }
            store_rectified(buffers, first, conv.out_plane());
        }
    }
}

void carry_depthwise_back(const ConvProblem& conv, const Buffers& buffers) {
    const Phases phases(conv);
#pragma omp parallel if (conv.output_count() * 4LL > kWorthThreads)
    {
        std::vector<float> dealt(phases.size());
        std::vector<float> gradient(phases.run());
#pragma omp for
        for (int plane = 0; plane < conv.batch * conv.in_channels; ++plane) {
            std::ranges::fill(dealt, 0.0F);
            for (int copy = 0; copy < conv.group_outputs(); ++copy) {
                const int reader = plane * conv.group_outputs() + copy;
                for (int y = 0; y < conv.y.output; ++y) {
                    std::copy_n(buffers.input + reader * conv.out_plane() + y * conv.x.output,
                                conv.x.output, &gradient[y * phases.pitch()]);
                }
                const float* filter = buffers.weights + reader % conv.out_channels * conv.taps();
                for (int tap = 0; tap < conv.taps(); ++tap) {
                    add_scaled(gradient.data(), filter[tap], phases.run(),
                               &dealt[phases.tap_start(tap)]);
                }
            }
            float* output = buffers.output + plane * conv.in_plane();
            std::fill_n(output, conv.in_plane(), 0.0F);
            phases.for_each_run([&](int to, int step, int from, int count) {
                for (int i = 0; i < count; ++i) output[to + i * step] = dealt[from + i];
            });
        }
    }
}

}  // namespace convscope::kernels::cpu
