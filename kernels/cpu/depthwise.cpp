// Depthwise convolution, where a GEMM would be only one row high.
//
// A plane is processed in bands of output rows that fit the cache. A band's padded input is first
// split by stride into phases (a polyphase decomposition), so that each tap reads one contiguous
// run for the whole band, whatever the stride and however narrow the plane.
#include "kernels/cpu/depthwise.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <type_traits>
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

constexpr int kLanes = 8;
constexpr int kSumsInRegisters = 8 * kLanes;

template <int kVectors>
[[gnu::always_inline]] inline void sum_block(const float* phases, std::span<const int> starts,
                                             const float* weights, float bias, float* sums) {
    // GCC does not keep a plain array in vector registers across the taps.
    using Eight [[gnu::vector_size(4 * kLanes)]] = float;
    Eight block[kVectors] = {};  // NOLINT(modernize-avoid-c-arrays): std::array drops the attribute
    for (std::size_t tap = 0; tap < starts.size(); ++tap) {
        const float* first = phases + starts[tap];
#pragma GCC unroll 8
        for (int i = 0; i < kVectors; ++i) {
            Eight terms;
            std::memcpy(&terms, first + i * kLanes, sizeof terms);
            block[i] += weights[tap] * terms;
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < kVectors; ++i) {
        const Eight sum = block[i] + bias;
        std::memcpy(sums + i * kLanes, &sum, sizeof sum);
    }
}

/// sums[i] = bias + sum(tap) weights[tap] * phases[starts[tap] + i]. It works in whole blocks, so
/// both arrays need room for one past `count`.
CONVSCOPE_VECTORISED void sum_taps(const float* phases, std::span<const int> starts,
                                   const float* weights, float bias, int count, float* sums) {
    constexpr int kShort = 5 * kLanes;  // The fewest sums that hide a multiply-add's latency.
    for (int first = 0; first < count;) {
        const int left = count - first;
        if (left <= kShort || (left > kSumsInRegisters && left <= 2 * kShort)) {
            sum_block<kShort / kLanes>(phases + first, starts, weights, bias, sums + first);
            first += kShort;
        } else {
            sum_block<kSumsInRegisters / kLanes>(phases + first, starts, weights, bias,
                                                 sums + first);
            first += kSumsInRegisters;
        }
    }
}

/// to[i] = from[i * kStep]. The rows are short, so a last vector overlaps, in place of a loop.
template <int kStep>
[[gnu::always_inline]] inline void copy_row(const float* __restrict from, int count,
                                            float* __restrict to) {
    const auto copy = [&]<int kWidth>(std::integral_constant<int, kWidth>)
                          __attribute__((always_inline)) {
                              for (int next = 0; next < count; next += kWidth) {
                                  const int first = std::min(next, count - kWidth);
                                  for (int i = 0; i < kWidth; ++i)
                                      to[first + i] = from[(first + i) * kStep];
                              }
                          };
    if (count >= 8) return copy(std::integral_constant<int, 8>{});
    if (count >= 4) return copy(std::integral_constant<int, 4>{});
    copy(std::integral_constant<int, 1>{});
}

struct Run {
    int from;
    int to;
    int count;
};

CONVSCOPE_VECTORISED void copy_runs(const float* from, std::span<const Run> runs, int step,
                                    float* to) {
    if (step == 1) {
        for (const Run& run : runs) copy_row<1>(from + run.from, run.count, to + run.to);
    } else if (step == 2) {
        for (const Run& run : runs) copy_row<2>(from + run.from, run.count, to + run.to);
    } else {
        for (const Run& run : runs) {
            for (int i = 0; i < run.count; ++i) to[run.to + i] = from[run.from + i * step];
        }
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
    // Small planes are finished several at a time.
    constexpr int kValuesAtOnce = 1024;
    const int planes = conv.batch * conv.out_channels;
    const int at_once = bands > 1 ? 1 : std::max(kValuesAtOnce / conv.out_plane(), 1);
#pragma omp parallel if (conv.output_count() * 4LL > kWorthThreads)
    {
        std::vector<float> dealt(phases.size() + kSumsInRegisters);
        std::vector<float> sums(phases.run(0) + kSumsInRegisters);
        std::vector<Run> inputs;
        std::vector<Run> outputs;
        for (int band = 0; band < bands; ++band) {
            inputs.clear();
            outputs.clear();
            phases.for_each_run(band, [&](int from, int /*step*/, int to, int count) {
                inputs.push_back({from, to, count});
            });
            for (int y = 0; y < phases.rows(band); ++y)
                outputs.push_back({y * phases.pitch(), y * conv.x.output, conv.x.output});
            // The last band left values where this one has padding.
            std::ranges::fill(dealt, 0.0F);
            const int top = phases.first_row(band) * conv.x.output;
#pragma omp for nowait
            for (int first = 0; first < planes; first += at_once) {
                const int end = std::min(first + at_once, planes);
                for (int plane = first; plane < end; ++plane) {
                    const int channel = plane % conv.out_channels;
                    copy_runs(buffers.input + plane / conv.group_outputs() * conv.in_plane(),
                              inputs, conv.x.stride, dealt.data());
                    sum_taps(dealt.data(), starts, buffers.weights + channel * conv.taps(),
                             buffers.bias ? buffers.bias[channel] : 0.0F, phases.run(band),
                             sums.data());
                    copy_runs(sums.data(), outputs, 1,
                              buffers.output + plane * conv.out_plane() + top);
                }
                finish(buffers, first * conv.out_plane() + top,
                       (end - first) * phases.rows(band) * conv.x.output);
            }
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
