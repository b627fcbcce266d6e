#include <fmt/core.h>

#include "app/views/registry.hpp"
#include "tests/app/window_fixture.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::ElementsAre;

class WindowEditing : public WindowFixture {
protected:
    Floats filter(int channel) const {
        return Filters::of(scene().graph(), workspace->selection.layer())
            .value()
            .weights_of(channel);
    }
    void drag_by(Point from, Point distance) {
        move_to(from);
        xdotool({"mousedown", "1"});
        move_to(from + distance * 0.5F);
        move_to(from + distance);
        release();
    }
};

TEST_P(WindowEditing, AFilterIsChosenTypedPaintedUndoneAndSaved) {
    open("lenet5");
    workspace->selection.select_by_name("conv1", 2);
    key("y");
    click("edit.vertical");
    const Floats sobel{0, 0, 0, 0,  0, 0, -1, 0, 1, 0, 0, -2, 0,
                       2, 0, 0, -1, 0, 1, 0,  0, 0, 0, 0, 0};
    EXPECT_EQ(filter(2), sobel);

    click("edit.cells");
    type("-1.5");
    key("Return");
    Floats typed = sobel;
    typed[12] = -1.5F;
    EXPECT_EQ(filter(2), typed);

    click("edit.tool.paint");
    drag("edit.cells", {{0.1F, 0.1F}, {0.3F, 0.1F}, {0.5F, 0.1F}});
    release();
    const Floats painted = filter(2);
    EXPECT_THAT(Floats(painted.begin(), painted.begin() + 5), ElementsAre(1, 1, 1, 0, 0));
    key("ctrl+z");
    EXPECT_EQ(filter(2), typed) << "one stroke is one edit";

    click("edit.save");
    enter_path("edited.onnx");
    const Model saved = load_model(scratch / "edited.onnx");
    EXPECT_EQ(
        Filters::of(*saved.graph, saved.graph->find_layer("conv1").value()).value().weights_of(2),
        typed);
    EXPECT_FALSE(workspace->document.has_unsaved_weights());
}

TEST_P(WindowEditing, ALessonIsWrittenReorderedSavedAndDropped) {
    open("lenet5");
    choose("lesson.edit");
    click("lesson.add");
    click("step.text");
    type("Maps: 2 of them");
    key("Return");
    type("x");
    click("step.title");
    key("ctrl+a");
    type("First 6");
    click("heading.network");
    click("lesson.add");
    EXPECT_FALSE(scene().edits.changes_the_pass()) << "typing runs no command";
    drag_by(rect("step.1").centre(), rect("step.0").centre() - rect("step.1").centre());
    click("lesson.save_folder");
    enter_path("my lesson");
    click("lesson.edit");
    click("lesson.close");
    ASSERT_FALSE(shows("lesson.next"));

    drop(scratch / "my lesson");
    EXPECT_EQ(workspace->settings.view, "connections");
    click("lesson.next");
    EXPECT_EQ(std::tuple(workspace->settings.view, workspace->lesson.view().title,
                         workspace->lesson.view().text),
              std::tuple("maps", "First 6", "Maps: 2 of them\nx"));
}

TEST_P(WindowEditing, ABorderIsDraggedAndADoubleClickPutsItBack) {
    open("lenet5");
    const float before = rect("border.left").left;
    drag_by(rect("border.left").centre(), {80, 0});
    EXPECT_EQ(rect("border.left").left, before + 80);
    move_to(rect("border.left").centre());
    xdotool({"click", "--repeat", "2", "--delay", "30", "1"});
    EXPECT_EQ(rect("border.left").left, before);
}

TEST_P(WindowEditing, TheCoverIsResizedByItsCorner) {
    open("zfnet");
    drag("input.picture", {{0.2F, 0.2F}, {0.3F, 0.3F}});
    release();
    const kernels::Square before = scene().edits.cover.value();
    const float zoom = rect("input.picture").width / 224;
    drag_by(rect("input.handle").centre(), {40 * zoom, 10 * zoom});
    const kernels::Square after = scene().edits.cover.value();
    EXPECT_EQ(std::pair(after.top, after.left), std::pair(before.top, before.left));
    EXPECT_NEAR(after.side, before.side + 40, 2);
}

TEST_P(WindowEditing, AFoldersThumbnailsOpenItsPictures) {
    for (const char* name : {"1.png", "4.png", "7.png"})
        scratch.copy(sample("digits") / name, Path("mine") / name);
    open("lenet5", {scratch / "mine"});
    click("thumbnail.1");
    EXPECT_EQ(scene().top.front().index, 4);
}

TEST_P(WindowEditing, TheTourIsOfferedUntilItIsTakenOrDismissed) {
    open("lenet5");
    for (const char* answer : {"tour.dismiss", "tour.take"}) {
        workspace->settings.offers_tour = true;
        move_to({600, 12});
        click(answer);
        EXPECT_FALSE(shows("tour.take"));
    }
    EXPECT_TRUE(shows("lesson.next"));
}

TEST_P(WindowEditing, AfterAClickOnAPredictionEveryPanelIsAboutIt) {
    open("zfnet");
    click("class.1");
    EXPECT_EQ(layer(), "relu5");
    EXPECT_TRUE(shows("class.card"));
    EXPECT_FALSE(shows("channel.map"));
    const auto before = explainer().figure();
    click_layer("relu3");
    EXPECT_THAT(explainer().figure()->summary, testing::HasSubstr("relu3"));
    EXPECT_NE(explainer().figure(), before);
}

TEST_P(WindowEditing, EveryViewIsReachedThroughItsHeadingInTheSmallestWindow) {
    open("lenet-residual", {}, {.size = app::Window::kSmallest});
    for (const ViewType& type : view_types()) {
        if (!type.is_offered_for(scene().model())) continue;
        click(fmt::format("heading.{}", kHeadings[static_cast<int>(type.heading)].id));
        click(fmt::format("view.{}", type.id));
        EXPECT_EQ(workspace->settings.view, type.id);
    }
}

INSTANTIATE_ON(WindowEditing, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
