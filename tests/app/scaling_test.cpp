#include "app/hosts/scaling.hpp"

#include <gtest/gtest.h>

namespace convscope::test {
namespace {

using namespace app;

TEST(Scaling, A4kScreenAt200PercentGetsTheSamePixelsOnX11AndOnWayland) {
    const WindowGeometry x11 = first_geometry({{3840, 2160}, 2, false}, {});
    EXPECT_EQ(x11.units_per_point, 2);
    EXPECT_EQ(x11.size.width, 3200);
    const WindowGeometry wayland = first_geometry({{3840, 2160}, 2, true}, {});
    EXPECT_EQ(wayland.units_per_point, 1);
    EXPECT_EQ(wayland.size.width, 1600);
    EXPECT_EQ(wayland.smallest.width, 1200);
    EXPECT_EQ(pixels_per_unit({3200, 1920}, wayland.size), 2);
}

TEST(Scaling, TheLayoutShrinksToFitTheUnitsThatASmallScreenHas) {
    const WindowGeometry geometry = first_geometry({{1920, 1080}, 2, true}, {});
    EXPECT_FLOAT_EQ(geometry.units_per_point, 0.8F);
    EXPECT_EQ(geometry.size.width, 960);
}

TEST(Scaling, ASizeThatWasAskedForIsInPoints) {
    const WindowOptions options{.size = WindowSize{1280, 720}};
    EXPECT_EQ(first_geometry({{3840, 2160}, 2, false}, options).size.height, 1440);
    EXPECT_EQ(first_geometry({{3840, 2160}, 2, true}, options).size.height, 720);
}

TEST(Scaling, AFractionalScaleStaysPutWhileTheWindowIsResized) {
    EXPECT_EQ(pixels_per_unit({1502, 800}, {1201, 640}), 1.25F);
    EXPECT_EQ(pixels_per_unit({1504, 800}, {1203, 640}), 1.25F);
    EXPECT_EQ(pixels_per_unit({}, {}), 1);
}

}  // namespace
}  // namespace convscope::test
