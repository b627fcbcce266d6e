#include "engine/runtime/device/device.hpp"

#include <gmock/gmock.h>

#include "tests/support/devices.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;

class Loans : public OnDevice {};

TEST_P(Loans, ABlockIsLentAgainAsZerosOnceItIsDropped) {
    const std::unique_ptr<Device> device = make_device(GetParam());
    const auto held = device->upload(std::vector{1, 2});
    const std::weak_ptr dropped = device->upload(std::vector{3, 4});
    const auto again = device->borrow<int>(2);
    EXPECT_EQ(again, dropped.lock());
    EXPECT_THAT(device->read(again.get(), 2), ElementsAre(0, 0));
    EXPECT_THAT(device->read(held.get(), 2), ElementsAre(1, 2));
}

TEST_P(Loans, BlocksOfOtherSizesDoNotPileUp) {
    const std::unique_ptr<Device> device = make_device(GetParam());
    const std::weak_ptr small = device->borrow<int>(2);
    EXPECT_FALSE(small.expired());
    device->borrow<int>(3);
    EXPECT_TRUE(small.expired());
}

INSTANTIATE_ON(Loans, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
