#include "engine/image/codecs/codec.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;

class WindowLesson : public WindowFixture {};

TEST_P(WindowLesson, EveryStepOfBothToursShowsWhatItNames) {
    open("lenet5");
    for (const char* tour : {"F3", "F4"}) {
        key(tour);
        ASSERT_GE(workspace->lesson.size(), 10);
        while (workspace->lesson.is_on()) {
            run_until([this] { return !workspace->is_busy(); });
            const SavedView& step = workspace->lesson.view();
            SCOPED_TRACE(step.title);
            EXPECT_EQ(notice(), "");
            EXPECT_EQ(scene().model().name, step.model);
            EXPECT_EQ(layer(), step.layer);
            EXPECT_EQ(workspace->settings.view, step.settings.view);
            click("lesson.next");
        }
    }
}

TEST_P(WindowLesson, ASavedViewLooksTheSameAfterItsFolderHasMoved) {
    open("lenet5", {scratch.copy(sample("digits/3.png"), "class/three.png")});
    click_layer("relu2");
    key("Down");
    key("s");
    key("c");
    workspace->selection.set_strength(2);
    move_to({600, 10});
    const Rect map = rect("channel.map");
    const Image before = screen(map);
    key("ctrl+shift+s");
    enter_path("class/one.convview");
    std::filesystem::rename(scratch / "class", scratch / "moved");

    open("zfnet", {scratch / "moved/one.convview"});
    EXPECT_EQ(scene().input, scratch / "moved/three.png");
    EXPECT_EQ(workspace->settings.order, Order::Peak);
    EXPECT_EQ(workspace->selection.strength(), 2);
    EXPECT_EQ(screen(map), before);
}

TEST_P(WindowLesson, AViewThatCannotBeUsedLeavesAMessageAndTheScene) {
    open("lenet5");
    for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
             {R"({"format": 5, "views": []})", "it has format 5"},
             {R"({"format": 1, "views": [{"model": "lenet5", "view": "x"}]})", "not one of maps"},
             {R"({"format": 1, "views": [{"model": "lenet5", "layer": "x"}]})", "names a layer"},
             {R"({"format": 1, "views": [{"model": "gone.onnx"}]})", "no such file"}}) {
        drop(scratch.write("view.convview", text));
        EXPECT_THAT(notice(), HasSubstr(words));
        EXPECT_EQ(layer(), "relu1");
    }
}

TEST_P(WindowLesson, AScreenshotOfAViewFollowsTheFlagsBesideItOrEndsWithItsError) {
    const auto shoot = [&](const std::string& fields, std::vector<std::string> command) {
        std::filesystem::remove(scratch / "shot.png");
        command.insert(
            command.begin(),
            {convscope_program(), "--screenshot", scratch / "shot.png", "--device",
             device_key(GetParam()), "--size", "1280x720",
             scratch.write("a.convview", R"({"format": 1, "views": [{)" + fields + "}]}")});
        return run_process(command).status;
    };
    const auto middle = [this] {
        const Image image = read_image(scratch / "shot.png");
        return std::vector(image.at(0, 200), image.at(0, 450));
    };
    ASSERT_EQ(shoot(R"("model": "lenet5", "input": "sample:digits/3.png", "view": "overlay",
                       "range": "layer")",
                    {}),
              0);
    const auto as_written = middle();
    const std::string other = R"("model": "lenet-simard", "input": "gone.png", "view": "graph")";
    ASSERT_EQ(shoot(other, {"--model", "lenet5", "--view", "overlay", "--range", "layer",
                            sample("digits/3.png")}),
              0);
    EXPECT_TRUE(middle() == as_written);
    EXPECT_EQ(shoot(other, {}), 2);
}

TEST_P(WindowLesson, PresentingEnlargesTheControls) {
    open("lenet5");
    const float usual = rect("view.maps").height;
    const Image tab = screen(rect("view.maps"));
    key("F11");
    EXPECT_GT(rect("view.maps").height, 1.1F * usual);
    key("F11");
    EXPECT_EQ(screen(rect("view.maps")), tab);
}

INSTANTIATE_ON(WindowLesson, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
