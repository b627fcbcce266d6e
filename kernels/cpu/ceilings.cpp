#include "kernels/common/ceilings.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include "kernels/cpu/matmul.hpp"
#include "kernels/cpu/vector.hpp"

namespace convscope::kernels::cpu {
namespace {

/// The best time of a few runs in nanoseconds, so that count / time is in billions a second.
template <class Work>
double best_time_of(Work work) {
    using Clock = std::chrono::steady_clock;
    Clock::duration best = Clock::duration::max();
    for (int round = 0; round < 3; ++round) {
        const Clock::time_point start = Clock::now();
        work();
        best = std::min(best, Clock::now() - start);
    }
    return std::chrono::duration<double, std::nano>(best).count();
}

CONVSCOPE_VECTORISED void negate(float* values, int count) {
    for (int i = 0; i < count; ++i) values[i] = -values[i];
}

}  // namespace

Ceilings measure_ceilings() {
    constexpr int kValues = 48 << 20;
    constexpr int kSide = 768;
    std::vector<float> values(kValues, 0.5F);
    float* const data = values.data();
    const double streaming = best_time_of([&] {
        for_each_run(kValues, kValues, [&](int first, int count) { negate(data + first, count); });
    });
    const double multiplying = best_time_of([&] {
        matmul(kSide, kSide, kSide, {data, kSide}, {data + kSide * kSide, kSide},
               {data + 2 * kSide * kSide, kSide});
    });
    return {2.0 * sizeof(float) * kValues / streaming, 2.0 * kSide * kSide * kSide / multiplying};
}

}  // namespace convscope::kernels::cpu
