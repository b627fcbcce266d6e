// The Data view, the diff view, and the orders of channels, in the real window.
#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/image/codecs/codec.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;

class WindowData : public WindowFixture {
protected:
    /// Each digit in its own folder, and also a 7 among the ones.
    void open_set() {
        for (int digit = 0; digit < 10; ++digit)
            scratch.copy(sample(fmt::format("digits/{}.png", digit)),
                         fmt::format("set/{0}/{0}.png", digit));
        scratch.copy(sample("digits/7.png"), "set/1/7.png");
        open("lenet5", {scratch / "set"});
        click("heading.evaluation");
    }
    Words listed() const {
        Words names;
        for (const int item : data_view().listing()->items)
            names.push_back(
                workspace->document.playlist().files()[item].lexically_relative(scratch / "set"));
        return names;
    }
    void compare_with(const Path& model) {
        choose("diff.open");
        enter_path(model.lexically_relative(scratch.path()));
    }
};

TEST_P(WindowData, AClickLeadsFromACellToItsPicturesAndOnToTheirMaps) {
    open_set();
    EXPECT_EQ(layer(), "relu4");
    EXPECT_EQ(listed().size(), 11);
    EXPECT_EQ(listed().front(), "1/7.png");
    click("data.cell.1.7");
    EXPECT_THAT(listed(), ElementsAre("1/7.png"));
    click("data.grid.0");
    EXPECT_EQ(scene().input, scratch / "set/1/7.png");
    click("data.row.1");
    EXPECT_THAT(listed(), ElementsAre("1/7.png", "1/1.png"));
    click("data.answers.right");
    EXPECT_THAT(listed(), ElementsAre("1/1.png"));
    click("data.clear");
    type_into("data.most", "1");
    EXPECT_THAT(listed(), ElementsAre());
    click("data.clear");
    click("data.tab.pairs");
    click("data.pairs.0");
    EXPECT_THAT(listed(), ElementsAre("1/7.png"));
    click("data.clear");
    click("data.sort.nearest");
    EXPECT_EQ(listed().at(0), "1/7.png");
    EXPECT_EQ(listed().at(1), "7/7.png");
    key("1");
    EXPECT_EQ(std::pair(workspace->settings.view, scene().top[0].index),
              std::pair(std::string("maps"), 7));
}

TEST_P(WindowData, TheLassoChoosesThePointsWithinItAndExplanationsCoverTheGrid) {
    open_set();
    const Image plain = screen(rect("data.grid.0"));
    click("data.explain");
    EXPECT_NE(screen(rect("data.grid.0")), plain);
    click("data.tab.map");
    const auto lasso = [&](float left, float right) {
        drag("data.map", {{left, 0.005F}, {right, 0.005F}, {right, 0.995F}, {left, 0.995F}});
        release();
        return listed();
    };
    Words both = lasso(0.005F, 0.5F);
    const Words right = lasso(0.5F, 0.995F);
    EXPECT_FALSE(both.empty() || right.empty());
    both.insert(both.end(), right.begin(), right.end());
    EXPECT_EQ(std::set(both.begin(), both.end()).size(), 11);
    EXPECT_EQ(both.size(), 11);
}

TEST_P(WindowData, AFolderWithNoLabelsHasTheMapAndFollowsTheLayer) {
    open("lenet5");
    key("ctrl+shift+d");
    EXPECT_TRUE(shows("data.map") && shows("data.grid.9"));
    EXPECT_FALSE(shows("data.tab.matrix") || shows("data.sort.loss"));
    click_layer("relu1");
    click("data.tab.channels");
    EXPECT_TRUE(shows("data.channels.5"));
    EXPECT_FALSE(shows("data.channels.6"));
    click("data.channels.3");
    const auto& values = data_view().listing()->values;
    // The sample that is open is the 7.
    EXPECT_NEAR(
        values.at(7),
        scene()
            .snapshot->statistics(workspace->selection.layer())[workspace->selection.channel()]
            .mean,
        1e-4);
}

TEST_P(WindowData, ASavedViewKeepsItsSetAndItsFilter) {
    open_set();
    click("data.cell.1.7");
    click("data.grid.0");
    choose("lesson.save");
    enter_path("mistake.convview");
    application.reset();
    open("lenet5", {scratch / "mistake.convview"});
    EXPECT_EQ(workspace->settings.view, "data");
    ASSERT_EQ(data_view().listing()->items.size(), 1);
    EXPECT_EQ(workspace->document.playlist().size(), 11);
    EXPECT_EQ(scene().input.parent_path().filename(), "1");
}

TEST_P(WindowData, AScreenshotWaitsForTheThumbnails) {
    open_set();
    const Rect first = rect("data.grid.0");
    const Outcome outcome =
        run_process({convscope_program(), "--model", "lenet5", scratch / "set", "--view", "data",
                     "--size", "1280x720", "--scale", "1", "--screenshot", scratch / "shot.png"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    // A digit's corner is black, and the place for a picture is grey.
    EXPECT_EQ(*read_image(scratch / "shot.png")
                   .at(static_cast<int>(first.left) + 5, static_cast<int>(first.top) + 5),
              0);
}

TEST_P(WindowData, TheDiffViewGoesToTheFaultyLayerAndListsThePicturesThatChange) {
    const Path faulty =
        write_with_changed_weight(scratch, "lenet5", "conv2.bias", [](float) { return 500.0F; });
    open_set();
    click("view.diff");
    EXPECT_TRUE(shows("diff.choose"));
    compare_with(faulty);
    EXPECT_EQ(layer(), "conv2");
    EXPECT_EQ(workspace->selection.channel(), 0);
    EXPECT_TRUE(shows("diff.departure") && shows("diff.histograms") && shows("picture.2"));
    EXPECT_FALSE(shows("diff.float"));
    click(rect("diff.plot").origin() + Point{2, 20});
    EXPECT_EQ(layer(), "input");
    click("diff.departure");
    EXPECT_EQ(layer(), "conv2");

    click("diff.tab.changed");
    const ModelDiff& diff = *diff_view().diff();
    EXPECT_EQ(std::pair(diff.inputs, diff.correct.value()[0]), std::pair(11, 10));
    ASSERT_FALSE(diff.changed.empty());
    const Path changed = workspace->document.playlist().files()[diff.changed[0].item];
    click("diff.changed.0");
    EXPECT_EQ(scene().input, changed);

    choose("lesson.save");
    enter_path("diff.convview");
    application.reset();
    open("lenet5", {scratch / "diff.convview"});
    EXPECT_TRUE(shows("diff.changed.0"));
}

TEST_P(WindowData, TwoArchitecturesGetCkaAndBothExplanationsAndABadModelAMessage) {
    open("lenet5");
    compare_with(scratch.copy(model_file("lenet-residual"), "other.onnx"));
    EXPECT_TRUE(shows("diff.cka"));
    click("diff.tab.explanations");
    EXPECT_TRUE(shows("picture.1"));
    compare_with(scratch.write("broken.onnx", "no model"));
    EXPECT_TRUE(shows("diff.error"));
}

TEST_P(WindowData, ChannelsSortByTheirShareInAClassAndByTheirChange) {
    open("lenet5");
    EXPECT_FALSE(shows("sort.class") || shows("sort.change"));
    click_layer("relu4");
    key("ctrl+b");
    const app::Selection& selection = workspace->selection;
    const int first = selection.ordered_channels().front();
    const float share = selection.scores_in_use()->values[first];
    // Only a dense layer follows, so switching the unit off takes just that from the logit.
    const auto logit = [&] {
        return scene().snapshot->read(scene().model().find_layer("fc5")).values[7];
    };
    const float before = logit();
    workspace->selection.select_channel(first);
    workspace->selection.set_strength(0);
    settle();
    EXPECT_NEAR(before - logit(), share, 1e-4);
    EXPECT_GT(share, 0);
    click("sort.change");
    EXPECT_EQ(selection.ordered_channels().front(), first);
}

INSTANTIATE_ON(WindowData, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
