#pragma once

#include <string>

#include <gtest/gtest.h>

#include "engine/runtime/device/devices.hpp"

/// For use in a test or in SetUp.
#define SKIP_IF_UNUSABLE(device)                                                              \
    if ((device) == ::convscope::DeviceKind::Cuda && !::convscope::cuda_status().is_usable()) \
    GTEST_SKIP() << "no GPU: " << ::convscope::cuda_status().obstacle

namespace convscope::test {

inline std::string device_name(DeviceKind device) {
    if (device == DeviceKind::Reference) return "Reference";
    return device == DeviceKind::Cpu ? "Cpu" : "Cuda";
}

/// A suite that runs once for each device it is instantiated with. Every test that needs a GPU
/// has "Cuda" in its name.
class OnDevice : public testing::TestWithParam<DeviceKind> {
protected:
    void SetUp() override { SKIP_IF_UNUSABLE(GetParam()); }
};

}  // namespace convscope::test

#define INSTANTIATE_ON(suite, ...)                                                         \
    INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values(__VA_ARGS__), [](const auto& on) { \
        return ::convscope::test::device_name(on.param);                                   \
    })
