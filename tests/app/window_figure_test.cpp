// Figures from the window, and the views of what channels have learnt.
#include "tests/app/window_fixture.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;

class WindowFigure : public WindowFixture {
protected:
    void save_as(const std::string& name) {
        click("figure.save");
        enter_path(name);
        run_until([&] { return std::filesystem::exists(scratch / name); });
        settle();
    }

    const PrivateCache cache;
};

TEST_P(WindowFigure, AViewIsExportedAndTheWindowIsAsBefore) {
    open("lenet5");
    move_to({600, 10});
    const Image before = screen(rect("grid.first"));
    choose("figure.export");
    EXPECT_FALSE(shows("figure.subject.animation"));
    click("figure.format.svg");
    click("figure.title");
    type("My maps");
    save_as("maps.svg");
    const std::string svg = read_file(scratch / "maps.svg");
    EXPECT_THAT(svg, testing::AllOf(HasSubstr(">My maps</text>"), HasSubstr("relu1 (6×28×28)"),
                                    HasSubstr("<image")));
    EXPECT_EQ(workspace->dialogs.open, app::Dialog::None);
    workspace->document.dismiss_notice();
    move_to({600, 12});
    EXPECT_EQ(screen(rect("grid.first")), before);
    click("view.filters");
    EXPECT_EQ(workspace->settings.view, "filters");
}

TEST_P(WindowFigure, MethodsByPicturesTakesTheTickedMethods) {
    open("lenet5");
    choose("figure.export");
    click("figure.subject.methods");
    click("figure.format.svg");
    click("figure.guided");
    click("figure.eigencam");
    save_as("methods.svg");
    EXPECT_THAT(read_file(scratch / "methods.svg"),
                testing::AllOf(HasSubstr(">Eigen-CAM<"), HasSubstr(">Grad-CAM<"),
                               testing::Not(HasSubstr(">Guided<"))));
}

TEST_P(WindowFigure, ASweepLeavesTheSliderAndTheHistoryAsTheyWere) {
    open("lenet5");
    choose("view.distort");
    type_into("distortion.right", "3");
    choose("figure.export");
    click("figure.subject.animation");
    save_as("sweep.gif");
    EXPECT_EQ(scene().edits.distortion[DistortionKind::ShiftX], 3);
    key("ctrl+z");
    EXPECT_EQ(scene().edits.distortion[DistortionKind::ShiftX], 0);
}

TEST_P(WindowFigure, EscapeStopsAnExportAndWritesNothing) {
    open("lenet5");
    choose("view.distort");
    workspace->figure_export.start({scratch / "sweep.gif"});
    workspace->dialogs.open = app::Dialog::Exporting;
    application->invalidate();
    application->step(0);
    ASSERT_TRUE(workspace->figure_export.is_running());
    key("Escape");
    EXPECT_FALSE(workspace->figure_export.is_running() ||
                 std::filesystem::exists(scratch / "sweep.gif"));
    EXPECT_EQ(scene().edits.distortion, Distortion{});
}

TEST_P(WindowFigure, TheGalleryFillsInAndAClickChoosesAChannel) {
    open("lenet5");
    workspace->selection.select_channel(3);
    click("view.gallery");
    Rect tile = rect("grid.first");
    for (const Rect& half : {tile.cut_left(tile.width / 2), tile}) {
        const auto [darkest, lightest] =
            std::ranges::minmax(screen(half.inset(0.25F * half.width)).samples);
        EXPECT_GT(lightest - darkest, 100);
    }
    click("grid.first");
    EXPECT_EQ(workspace->selection.channel(), 0);
}

TEST_P(WindowFigure, ACircuitIsWalkedFromTheClassToTheFirstLayer) {
    open("lenet5");
    choose("view.circuit");
    EXPECT_EQ(workspace->selection.channel(), scene().top[0].index);
    std::vector walked{layer()};
    while (shows("circuit.before.0") && walked.size() < 9) {
        click("circuit.before.0");
        walked.push_back(layer());
    }
    EXPECT_THAT(walked, testing::ElementsAre("fc5", "relu4", "relu3", "relu2", "relu1"));
    click("circuit.after.0");
    EXPECT_EQ(layer(), "relu2");
}

INSTANTIATE_ON(WindowFigure, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
