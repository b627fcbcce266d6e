#include "engine/image/codecs/codec.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;

class WindowFiles : public WindowFixture {
protected:
    int digit() const { return scene().top[0].index; }
};

TEST_P(WindowFiles, TheGalleryAndTheKeysChangeTheInput) {
    open("lenet5");
    const Image before = screen(rect("grid"));
    click("sample.3");
    EXPECT_EQ(digit(), 3);
    EXPECT_TRUE(screen(rect("grid")) != before);
    key("Next");
    EXPECT_EQ(digit(), 4);
    click("input.previous");
    click("input.previous");
    EXPECT_EQ(digit(), 2);
}

TEST_P(WindowFiles, TheMenuOpensAFileAndThenItsFolderCanBeStepped) {
    scratch.copy(sample("digits/5.png"), "inner/a.png");
    scratch.copy(sample("digits/9.png"), "inner/b.png");
    open("lenet5");
    choose("input.open");
    enter_path("inner");
    click("entry.2");
    click("dialog.accept");
    EXPECT_FALSE(shows("dialog"));
    EXPECT_EQ(digit(), 9);
    key("Next");
    EXPECT_EQ(digit(), 5);
}

TEST_P(WindowFiles, TheDialogWorksByKeysAloneAndKeepsThemFromTheCommands) {
    scratch.copy(sample("digits/5.png"), "tests/a.png");
    open("lenet5");
    key("ctrl+o");
    enter_path("tests");
    key("Down");
    key("Down");
    key("Return");
    EXPECT_EQ(digit(), 5);
    EXPECT_EQ(std::tuple(workspace->settings.theme, workspace->settings.order),
              std::tuple(Theme::Dark, Order::Index));
    key("F1");
    EXPECT_TRUE(shows("dialog"));
    key("Escape");
    EXPECT_FALSE(shows("dialog"));
    key("ctrl+q");
    EXPECT_TRUE(workspace->safeguard.has_quit());
}

TEST_P(WindowFiles, ADroppedImageOrModelOpens) {
    open("lenet5");
    drop(scratch.copy(sample("digits/paper-2.jpg"), "100% ##two.jpg"));
    EXPECT_EQ(digit(), 2);
    drop(write_model(scratch, "1 3 16 24",
                     node("Relu", "x", "%s##%n") + node("Flatten", "%s##%n", "y")));
    EXPECT_EQ(layer(), "%s##%n");
    EXPECT_EQ(scene().input.filename(), "100% ##two.jpg");
    EXPECT_THAT(notice(), testing::IsEmpty());
    EXPECT_TRUE(shows("prompt"));
}

TEST_P(WindowFiles, ABadFileIsAMessageAndWhatWasLoadedStays) {
    open("lenet5");
    const Image before = screen(rect("grid"));
    for (const char* name : {"broken.png", "broken.onnx"}) {
        drop(scratch.write(name, "junk"));
        EXPECT_THAT(notice(), HasSubstr(std::string(name) + ": this is not"));
        EXPECT_TRUE(screen(rect("grid")) != before);
        click("notice.close");
        move_to({600, 10});
        EXPECT_TRUE(screen(rect("grid")) == before);
    }
}

TEST_P(WindowFiles, TheModelChangesWithoutARestart) {
    open("lenet5");
    click("model");
    click("model.3");
    EXPECT_EQ(std::tuple(scene().model().name, scene().input.filename()),
              std::tuple("zfnet", "cat.jpg"));
    key("m");
    EXPECT_EQ(std::tuple(scene().model().name, digit()), std::tuple("lenet-residual", 7));
}

TEST_P(WindowFiles, TheDeviceChangesOrAsksForAnotherPlace) {
    open("lenet5");
    key("d");
    const bool has_gpu = cuda_status().is_usable();
    EXPECT_EQ(scene().device() != GetParam(), has_gpu);
    EXPECT_EQ(notice(), has_gpu ? "" : "cannot use CUDA: " + cuda_status().obstacle);
    click("device");
    click(GetParam() == DeviceKind::Cuda ? "device.0" : "device.1");
    EXPECT_EQ(std::tuple(scene().device(), digit(), notice()), std::tuple(GetParam(), 7, ""));
}

TEST_P(WindowFiles, TheSavedViewIsWhatWasOnScreen) {
    open("lenet5");
    key("t");
    const Rect grid = rect("grid");
    const Image shown = screen(grid);
    key("ctrl+s");
    enter_path("view");
    EXPECT_THAT(notice(), HasSubstr("Saved"));
    const Image saved = read_image(scratch / "view.png");
    ASSERT_EQ(std::tuple(saved.width, saved.height), std::tuple(1280, 720));
    // A few pixels on the edge between two values may round the other way.
    int different = 0;
    for (int y = 0; y < shown.height; ++y) {
        const std::uint8_t* row =
            saved.at(static_cast<int>(grid.left), static_cast<int>(grid.top) + y);
        for (int i = 0; i < shown.width * 3; ++i)
            different += std::abs(row[i] - shown.at(0, y)[i]) > 2 ? 1 : 0;
    }
    EXPECT_LT(different, shown.samples.size() / 50);
}

TEST_P(WindowFiles, ExportWritesEveryTensorOrSaysWhyNot) {
    open("lenet5");
    key("ctrl+e");
    enter_path("missing/all.npz");
    EXPECT_EQ(workspace->dialogs.open, Dialog::File);
    key("ctrl+a");
    enter_path("all.npz");
    const auto tensors = read_npz(scratch / "all.npz");
    EXPECT_EQ(tensors.size(), 14);
    EXPECT_GT(tensors.at("prob").tensor.values[7], 0.9);
}

TEST_P(WindowFiles, ScreenshotFollowsItsFlags) {
    const auto shoot = [&](const std::string& flag, const std::string& value) {
        const Outcome outcome = run_process(
            {convscope_program(), "--screenshot", scratch / "shot.png", "--model", "lenet5",
             "--device", device_key(GetParam()), "--size", "1280x720", flag, value});
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return read_image(scratch / "shot.png");
    };
    const auto middle = [](const Image& image) {
        return std::vector(image.at(0, 300), image.at(0, 450));
    };
    const Image plain = shoot("--theme", "dark");
    EXPECT_LT(*plain.at(2, 2), 30);
    EXPECT_GT(*shoot("--theme", "light").at(2, 2), 200);
    EXPECT_EQ(shoot("--scale", "2").width, 2560);
    EXPECT_EQ(shoot("--scale", "0.5").width, 640);
    EXPECT_TRUE(middle(shoot("--layer", "relu1")) == middle(plain));
    EXPECT_TRUE(middle(shoot("--layer", "conv2")) != middle(plain));
    EXPECT_TRUE(middle(shoot("--view", "filters")) != middle(plain));
    EXPECT_TRUE(middle(shoot("--channel", "0")) != middle(shoot("--channel", "1")));
}

INSTANTIATE_ON(WindowFiles, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
