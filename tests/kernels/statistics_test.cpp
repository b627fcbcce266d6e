#include "kernels/common/statistics.hpp"

#include <cstring>

#include "tests/kernels/guarded_buffer.hpp"
#include "tests/support/devices.hpp"

namespace convscope::test {
namespace {

using kernels::ChannelStatistics;

std::vector<ChannelStatistics> summarise(DeviceKind device, const Floats& values, int channels) {
    const int plane = static_cast<int>(values.size()) / channels;
    GuardedBuffer input(device, values);
    GuardedBuffer output(device,
                         Floats(channels * sizeof(ChannelStatistics) / sizeof(float), 0.0F));
    auto* results = reinterpret_cast<ChannelStatistics*>(output.data());
    if (device == DeviceKind::Cpu)
        kernels::cpu::channel_statistics(input.data(), channels, plane, results);
#if CONVSCOPE_WITH_CUDA
    if (device == DeviceKind::Cuda)
        kernels::cuda::channel_statistics(input.data(), channels, plane, results, nullptr);
#endif
    std::vector<ChannelStatistics> all(channels);
    std::memcpy(all.data(), output.read().data(), channels * sizeof(ChannelStatistics));
    return all;
}

auto fields(const ChannelStatistics& s) {
    return std::tuple(s.min, s.max, s.mean, s.deviation, s.zeros, s.non_finite, s.peak);
}

using Statistics = OnDevice;

TEST_P(Statistics, CoverTheFiniteValuesAndCountTheRest) {
    const auto all = summarise(
        GetParam(), {0, 0, 6, 6, /**/ -1, kNan, -5, kInfinity, /**/ kNan, kNan, kNan, kNan}, 3);
    EXPECT_EQ(fields(all[0]), std::tuple(0, 6, 3, 3, 2, 0, 2));
    EXPECT_EQ(fields(all[1]), std::tuple(-5, -1, -3, 2, 0, 2, 0));
    EXPECT_EQ(fields(all[2]), std::tuple(0, 0, 0, 0, 0, 4, 0));
}

TEST_P(Statistics, StayExactOnALargeMapFarFromZero) {
    Floats values(12100);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = i % 2 == 0 ? 9999 : 10001;
    EXPECT_EQ(fields(summarise(GetParam(), values, 1)[0]),
              std::tuple(9999, 10001, 10000, 1, 0, 0, 1));
}

INSTANTIATE_ON(Statistics, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
