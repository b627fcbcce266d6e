#include <csignal>
#include <cstdlib>
#include <set>

#include "tests/app/window_fixture.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;

class WindowPlay : public WindowFixture {};

TEST_P(WindowPlay, TheLayersAnswerDuringAStrokeAndABlankPadPredictsNothing) {
    open("lenet5");
    click("input.draw");
    EXPECT_TRUE(scene().top.empty());
    EXPECT_FALSE(shows("class.0"));
    drag("pad", {{0.06F, 0.06F}, {0.32F, 0.06F}, {0.15F, 0.42F}});
    ASSERT_FALSE(scene().top.empty());
    EXPECT_EQ(scene().top[0].index, 7);
    release();

    click("pad.eraser");
    drag("pad", {{0.06F, 0.06F}, {0.32F, 0.06F}, {0.15F, 0.42F}});
    release();
    EXPECT_TRUE(scene().top.empty());
    click("pad.undo");
    EXPECT_EQ(scene().top.at(0).index, 7);
    click("live.close");
    EXPECT_EQ(scene().live, nullptr);
}

TEST_P(WindowPlay, ASliderDistortsTheInputAndIsSwept) {
    open("lenet5", {sample("digits/7.png")});
    click("heading.prediction");
    click("view.distort");
    drag("distortion.nudge", {{0.5F, 0.5F}, {0.99F, 0.5F}});
    release();
    EXPECT_NE(scene().top[0].index, 7);
    const std::vector<SweepPoint>& points = sweeper().points();
    ASSERT_GT(points.size(), 10);
    EXPECT_NEAR(points.front().changes.front(), 0, 1e-5);
    EXPECT_GT(points.back().changes.front(), 0.1);
    EXPECT_TRUE(shows("sweep.classes"));
    click("distortion.reset");
    EXPECT_EQ(scene().top[0].index, 7);
}

TEST_P(WindowPlay, EveryClassThatWinsSomewhereIsPlotted) {
    open("lenet5", {sample("digits/7.png")});
    click("heading.prediction");
    click("view.distort");
    click("distortion.turn");
    std::set<std::ptrdiff_t> winners;
    for (const SweepPoint& point : sweeper().points())
        winners.insert(std::ranges::max_element(point.output) - point.output.begin());
    ASSERT_GT(winners.size(), 4);
    EXPECT_TRUE(shows("sweep.classes." + std::to_string(winners.size() - 1)));
    EXPECT_FALSE(shows("sweep.classes." + std::to_string(winners.size())));
}

TEST_P(WindowPlay, AValueLeadsToItsArithmeticAndATermToItsSource) {
    open("lenet5");
    click_layer("pool1");
    move_to(rect("channel.map").centre() + Point{4, 4});
    xdotool({"click", "3"});
    ASSERT_EQ(workspace->settings.view, "arithmetic");
    EXPECT_EQ(workspace->selection.unit().position, 7 * 14 + 7);
    click(rect("terms.0").origin() + Point{5, 5});
    EXPECT_EQ(layer(), "relu1");
    EXPECT_EQ(workspace->selection.unit().position, 14 * 28 + 14);
    click("term.0");
    EXPECT_TRUE(shows("terms.2"));
    click("arithmetic.slide");
    run_until([this] { return workspace->selection.unit().position > 14 * 28 + 15; });
    key("space");
    EXPECT_FALSE(arithmetic().is_streaming());
}

TEST_P(WindowPlay, AVideoPlaysAndNoCameraIsAPlainMessage) {
    if (!is_installed("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed";
    open("lenet5");
    setenv("CONVSCOPE_CAMERA", (scratch / "camera").c_str(), 1);
    key("ctrl+k");
    unsetenv("CONVSCOPE_CAMERA");
    EXPECT_THAT(notice(), HasSubstr("There is no camera"));

    ASSERT_NO_FATAL_FAILURE(drop_video_of_digits());
    for (const int digit : {2, 5})
        run_until([&] { return scene().live && scene().top[0].index == digit; });
    click("live.close");
    settle();
    EXPECT_EQ(scene().live, nullptr);

    drop(scratch.write("broken.mp4", "no video"));
    run_until([this] { return !workspace->document.live().video(); });
    EXPECT_THAT(notice(), HasSubstr("FFmpeg cannot play it"));
    // No screenshot is taken of another picture in its place.
    EXPECT_THAT([this] { application->finish_work(); }, refuses_with("broken.mp4"));
}

TEST_P(WindowPlay, FreezingTurnsTheCameraOff) {
    // It stands in for FFmpeg and a camera: it notes its process, and sends frames of one pixel.
    const Path program = scratch.write("ffmpeg",
                                       "#!/bin/sh\necho $$ > \"$0.pid\"\nwhile printf 'P6\\n1 "
                                       "1\\n255\\nabc'; do sleep 0.05 >&-; done\n");
    std::filesystem::permissions(program, std::filesystem::perms::owner_all);
    const std::string path = std::getenv("PATH");
    setenv("PATH", (scratch.path().string() + ":" + path).c_str(), 1);
    setenv("CONVSCOPE_CAMERA", "/dev/null", 1);
    const auto is_on = [this] {
        return kill(std::stoi(read_file(scratch / "ffmpeg.pid")), 0) == 0;
    };
    open("lenet5");
    key("ctrl+k");
    run_until([this] { return scene().live != nullptr; });
    EXPECT_TRUE(is_on());
    click("video.freeze");
    EXPECT_FALSE(is_on());
    const auto frozen = scene().live;
    EXPECT_TRUE(frozen && shows("live.close"));
    key("space");
    run_until([&] { return scene().live != frozen; });
    EXPECT_TRUE(is_on());
    setenv("PATH", path.c_str(), 1);
    unsetenv("CONVSCOPE_CAMERA");
}

INSTANTIATE_ON(WindowPlay, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
