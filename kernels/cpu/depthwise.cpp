// Depthwise convolution, where a GEMM would be only one row high.
//
// A plane is processed in bands of output rows that fit the cache. A band's padded input is first
// split by stride into phases (a polyphase decomposition), so that each tap reads one contiguous
// run for the whole band, whatever the stride and however narrow the plane.
#include "kernels/cpu/depthwise.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/cpu/epilogue.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

class Phases {
public:
    explicit Phases(const ConvProblem& conv)
        : y_(conv.y),
          x_(conv.x),
          pitch_(x_.output + (x_.kernel - 1) * x_.dilation / x_.stride),
          overlap_((y_.kernel - 1) * y_.dilation / y_.stride),
          band_rows_(std::clamp(std::max(kBandValues / std::max(pitch_, 1), 2 * overlap_), 1,
                                std::max(y_.output, 1))),
          height_(band_rows_ + overlap_) {}

    int bands() const { return divide_up(y_.output, band_rows_); }
    int first_row(int band) const { return band * band_rows_; }
    int rows(int band) const { return std::min(band_rows_, y_.output - first_row(band)); }

    int pitch() const { return pitch_; }
    int size() const { return y_.stride * x_.stride * height_ * pitch_; }
    /// A band's outputs, with the gaps between their rows. The first band is the longest.
    int run(int band) const { return (rows(band) - 1) * pitch_ + x_.output; }
    int tap_start(int tap) const {
        return place(tap / x_.kernel * y_.dilation, tap % x_.kernel * x_.dilation);
    }

    /// Calls `visit(index in the plane, its step, index in the phases, count)` for each run.
    template <class Visit>
    void for_each_run(int band, Visit visit) const {
        const int top = first_row(band) * y_.stride - y_.pad;
        const int end = std::min(y_.input, top + height_ * y_.stride);
        const int columns = std::min(x_.input, pitch_ * x_.stride - x_.pad);
        for (int column = 0; column < std::min(x_.stride, columns); ++column) {
            const int count = divide_up(columns - column, x_.stride);
            // The rows of one phase follow each other, which saves a division for each.
            for (int first = std::max(top, 0); first < std::min(std::max(top, 0) + y_.stride, end);
                 ++first) {
                int at = place(first - top, column + x_.pad);
                for (int row = first; row < end; row += y_.stride, at += pitch_)
                    visit(row * x_.input + column, x_.stride, at, count);
            }
        }
    }

private:
    static constexpr int kBandValues = 16384;

    int place(int row, int column) const {
        const int phase = row % y_.stride * x_.stride + column % x_.stride;
        return (phase * height_ + row / y_.stride) * pitch_ + column / x_.stride;
    }

    Axis y_;
    Axis x_;
    int pitch_;
    int overlap_;  ///< The rows of a phase that the next band reads too.
    int band_rows_;
    int height_;
};

CONVSCOPE_VECTORISED void add_scaled(const float* __restrict terms, float weight, int count,
                                     float* __restrict sums) {
    for (int i = 0; i < count; ++i) sums[i] += weight * terms[i];
}

constexpr int kSumsInRegisters = 32;

/// sums[i] = bias + sum(tap) weights[tap] * phases[starts[tap] + i]. It works in whole blocks, so
/// both arrays need room for one past `count`.
CONVSCOPE_VECTORISED void sum_taps(const float* phases, std::span<const int> starts,
                                   const float* weights, float bias, int count,
                                   float* __restrict sums) {
    for (int first = 0; first < count; first += kSumsInRegisters) {
        // GCC does not keep a plain array in vector registers across the taps.
        using Eight [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = float;
        // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array would drop the attributes
        Eight block[kSumsInRegisters / 8];
        for (Eight& eight : block) eight = Eight{} + bias;
        for (std::size_t tap = 0; tap < starts.size(); ++tap) {
            const auto* terms = reinterpret_cast<const Eight*>(phases + starts[tap] + first);
            for (int i = 0; i < kSumsInRegisters / 8; ++i) block[i] += weights[tap] * terms[i];
        }
        for (int i = 0; i < kSumsInRegisters / 8; ++i)
            reinterpret_cast<Eight*>(sums + first)[i] = block[i];
    }
}

}  // namespace

bool suits_depthwise(const ConvProblem& conv) {
    const bool is_sparse = conv.y.stride > conv.y.input || conv.x.stride > conv.x.input ||
                           conv.y.pad > 4 * conv.y.input || conv.x.pad > 4 * conv.x.input;
    return conv.groups > 1 && conv.group_inputs() == 1 && !is_sparse;
}

void convolve_depthwise(const ConvProblem& conv, const Buffers& buffers) {
    const Phases phases(conv);
    const int bands = phases.bands();
    std::vector<int> starts(conv.taps());
    for (int tap = 0; tap < conv.taps(); ++tap) starts[tap] = phases.tap_start(tap);
#pragma omp parallel if (conv.output_count() * 4LL > kWorthThreads)
    {
        std::vector<float> dealt(phases.size() + kSumsInRegisters);
        std::vector<float> sums(phases.run(0) + kSumsInRegisters);
#pragma omp for
        for (int part = 0; part < conv.batch * conv.out_channels * bands; ++part) {
            const int plane = part / bands;
            const int band = part % bands;
            const int channel = plane % conv.out_channels;
            const float* input = buffers.input + plane / conv.group_outputs() * conv.in_plane();
            // Clear the buffer, since the last band left values where this one has padding.
            if (bands > 1) std::ranges::fill(dealt, 0.0F);
            phases.for_each_run(band, [&](int from, int step, int to, int count) {
                for (int i = 0; i < count; ++i) dealt[to + i] = input[from + i * step];
            });
            sum_taps(dealt.data(), starts, buffers.weights + channel * conv.taps(),
                     buffers.bias ? buffers.bias[channel] : 0.0F, phases.run(band), sums.data());
            const int first = plane * conv.out_plane() + phases.first_row(band) * conv.x.output;
            for (int y = 0; y < phases.rows(band); ++y) {
                std::copy_n(&sums[y * phases.pitch()], conv.x.output,
                            buffers.output + first + y * conv.x.output);
            }
            finish(buffers, first, phases.rows(band) * conv.x.output);
        }
    }
}

void carry_depthwise_back(const ConvProblem& conv, const Buffers& buffers) {
    const Phases phases(conv);
#pragma omp parallel if (conv.output_count() * 4LL > kWorthThreads)
    {
        std::vector<float> dealt(phases.size());
        std::vector<float> gradient(phases.run(0));
        const auto carry = [&](int reader, int band) {
            const float* rows =
                buffers.input + reader * conv.out_plane() + phases.first_row(band) * conv.x.output;
            for (int y = 0; y < phases.rows(band); ++y)
                std::copy_n(rows + y * conv.x.output, conv.x.output, &gradient[y * phases.pitch()]);
            const float* filter = buffers.weights + reader % conv.out_channels * conv.taps();
            for (int tap = 0; tap < conv.taps(); ++tap)
                add_scaled(gradient.data(), filter[tap], phases.run(band),
                           &dealt[phases.tap_start(tap)]);
        };
#pragma omp for
        for (int plane = 0; plane < conv.batch * conv.in_channels; ++plane) {
            float* output = buffers.output + plane * conv.in_plane();
            std::fill_n(output, conv.in_plane(), 0.0F);
            for (int band = 0; band < phases.bands(); ++band) {
                std::ranges::fill(dealt, 0.0F);
                for (int copy = 0; copy < conv.group_outputs(); ++copy)
                    carry(plane * conv.group_outputs() + copy, band);
                phases.for_each_run(band, [&](int to, int step, int from, int count) {
                    for (int i = 0; i < count; ++i) output[to + i * step] += dealt[from + i];
                });
            }
        }
    }
}

}  // namespace convscope::kernels::cpu
