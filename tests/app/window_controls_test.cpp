#include <cstdlib>
#include <future>

#include <GLFW/glfw3.h>

#include "app/hosts/picture_clipboard.hpp"
#include "engine/image/codecs/codec.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;
using testing::StartsWith;

class WindowControls : public WindowFixture {
protected:
    /// The window must run meanwhile, since it is the one that hands over its text.
    std::string paste(const std::string& form) {
        auto pasted = std::async(std::launch::async, [&] {
            return run_process({"xclip", "-selection", "clipboard", "-out", "-target", form}).out;
        });
        run_until(
            [&] { return pasted.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
        return pasted.get();
    }
};

TEST_P(WindowControls, NumbersAreTypedIntoSlidersInTheUnitsOfTheirLabels) {
    open("lenet5", {sample("digits/7.png")});
    workspace->commands.run("view.compare");
    move_to({600, 12});
    type_into("strength", "37");
    EXPECT_FLOAT_EQ(workspace->selection.strength(), 0.37F);
    EXPECT_EQ(workspace->settings.view, "compare") << "3 and 7 are also the keys of views";
    key("9");
    type_into("distortion.blur", "1,3");
    EXPECT_EQ(workspace->document.edits().distortion[DistortionKind::Blur], 13);
    workspace->commands.run("view.train");
    move_to({600, 12});
    type_into("rate", "0.0042");
    EXPECT_EQ(training().options.rate, 0.0042F);
    workspace->commands.run("view.evolve");
    move_to({600, 12});
    type_into("mutation", "45%");
    EXPECT_FLOAT_EQ(evolution().options.variation.mutation, 0.45F);
}

TEST_P(WindowControls, ARowAndItsTableArePastedAsText) {
    if (!is_installed("xclip")) GTEST_SKIP() << "xclip is not installed";
    open("lenet5");
    click("kernels.table");
    move_to(rect("kernel.0").centre());
    key("ctrl+c");
    EXPECT_EQ(notice(), "Copied the row");
    const std::string row = paste("UTF8_STRING");
    EXPECT_THAT(row, StartsWith(scene().snapshot->plan().steps[0].name + "\t"));
    EXPECT_EQ(std::ranges::count(row, '\t'), 5);
    xdotool({"click", "--delay", "0", "3"});
    click("copy.table");
    const std::string table = paste("UTF8_STRING");
    EXPECT_THAT(table, StartsWith("Kernel\tVariant\tTime (µs)"));
    EXPECT_EQ(std::ranges::count(table, '\n'), 1 + scene().snapshot->plan().forward_steps);
}

TEST_P(WindowControls, APictureIsPastedWithoutTheMenuOrATooltipOverIt) {
    if (!is_installed("xclip")) GTEST_SKIP() << "xclip is not installed";
    open("lenet5", {sample("digits/7.png")});
    workspace->commands.run("input.pin");
    workspace->commands.run("view.compare");
    move_to({600, 12});
    workspace->open(std::array{sample("digits/3.png")});
    key("Escape");  // A notice lies over the pictures.
    const Image shown = screen(rect("picture.1"));
    move_to(rect("picture.1").centre());
    xdotool({"click", "--delay", "0", "3"});
    click("copy.picture");
    EXPECT_EQ(notice(), "Copied the picture");
    const Image pasted = read_image(scratch.write("pasted.png", paste("image/png")));
    ASSERT_EQ(std::pair(pasted.width, pasted.height), std::pair(shown.width, shown.height));
    // A pixel whose centre lies on the border of two texels may take either.
    int strangers = 0;
    for (int y = 1; y + 1 < shown.height; ++y) {
        for (int x = 1; x + 1 < shown.width; ++x) {
            bool is_near = false;
            for (int i = 0; i < 9; ++i)
                is_near |= std::equal(pasted.at(x, y), pasted.at(x, y) + 3,
                                      shown.at(x + i % 3 - 1, y + i / 3 - 1));
            strangers += is_near ? 0 : 1;
        }
    }
    EXPECT_EQ(strangers, 0);
}

TEST(PictureClipboard, NamesThePackageThatIsMissing) {
    const char* found = std::getenv("PATH");
    const std::string path = found ? found : "";
    const Scratch empty;
    setenv("PATH", empty.path().c_str(), 1);
    EXPECT_THAT(
        [] { copy_to_clipboard(Image::black(2, 2, 3), true); },
        testing::ThrowsMessage<MachineError>(HasSubstr("install the package wl-clipboard")));
    setenv("PATH", path.c_str(), 1);
}

TEST_P(WindowControls, PresentingFillsTheScreenAndComesBackUnlessASizeWasAskedFor) {
    open("lenet5");
    key("F11");
    EXPECT_EQ(window->pixels().width, 1280);

    application.reset();
    workspace->settings.is_presenting = false;
    window.reset();
    window = std::make_unique<Window>(WindowOptions{.scale = 1});
    application = std::make_unique<Application>(*workspace, *window, true);
    application->show();
    move_to({600, 10});
    const WindowSize before = window->pixels();
    key("F11");
    const GLFWvidmode& mode = *glfwGetVideoMode(glfwGetPrimaryMonitor());
    EXPECT_EQ(window->pixels().width, mode.width);
    EXPECT_GT(rect("strip").width, 0.95F * mode.width);
    key("F11");
    EXPECT_EQ(window->pixels().width, before.width);
    EXPECT_EQ(window->pixels().height, before.height);
}

INSTANTIATE_ON(WindowControls, DeviceKind::Cpu);

}  // namespace
}  // namespace convscope::test
