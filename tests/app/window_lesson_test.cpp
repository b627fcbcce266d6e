#include "tests/app/window_fixture.hpp"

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
    workspace->set_strength(2);
    move_to({600, 10});
    const Rect map = rect("channel.map");
    const Image before = screen(map);
    key("ctrl+shift+s");
    enter_path("class/one.convview");
    std::filesystem::rename(scratch / "class", scratch / "moved");

    open("zfnet", {scratch / "moved/one.convview"});
    EXPECT_EQ(scene().input, scratch / "moved/three.png");
    EXPECT_EQ(workspace->settings.order, Order::Peak);
    EXPECT_EQ(workspace->strength(), 2);
    EXPECT_EQ(screen(map), before);
}

TEST_P(WindowLesson, AViewThatCannotBeUsedLeavesAMessageAndTheScene) {
    open("lenet5");
    for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
             {R"({"format": 2, "views": []})", "it has format 2"},
             {R"({"format": 1, "views": [{"model": "lenet5", "view": "x"}]})", "not one of maps"},
             {R"({"format": 1, "views": [{"model": "lenet5", "layer": "x"}]})", "names a layer"},
             {R"({"format": 1, "views": [{"model": "gone.onnx"}]})", "no such file"}}) {
        drop(scratch.write("view.convview", text));
        EXPECT_THAT(notice(), HasSubstr(words));
        EXPECT_EQ(layer(), "relu1");
    }
}

TEST_P(WindowLesson, PresentingEnlargesTheControls) {
    open("lenet5");
    const float usual = rect("view.Maps").height;
    const Image tab = screen(rect("view.Maps"));
    key("F11");
    EXPECT_GT(rect("view.Maps").height, 1.1F * usual);
    key("F11");
    EXPECT_EQ(screen(rect("view.Maps")), tab);
}

INSTANTIATE_ON(WindowLesson, Device::Cpu, Device::Cuda);

}  // namespace
}  // namespace convscope::test
