#include "app/core/format.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/io/npy.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;

class WindowExplain : public WindowFixture {
protected:
    const Figure& shown() const {
        if (!explainer().figure()) throw std::runtime_error("nothing is explained");
        return *explainer().figure();
    }

    const PrivateCache cache;
};

TEST_P(WindowExplain, EveryMethodShowsItsOwnPictures) {
    open("lenet5");
    choose("view.explain");
    Image before;
    for (const ExplainMethod& method : explain_methods()) {
        if (method.obstacle_for(scene().model())) continue;
        constexpr std::array kQuestions{"where", "channel", "change"};
        click(std::string("question.") + kQuestions[static_cast<int>(method.question)]);
        if (shows("method")) {
            click("method");
            click("method." + std::string(method.name));
        }
        move_to({600, 10});

        EXPECT_EQ(std::tuple(explainer().progress(), explainer().refusal()), std::tuple(1, ""));
        const Image now = screen(rect("picture." + std::to_string(shown().pictures.size() - 1)));
        EXPECT_TRUE((now != before || !method.variant_of.empty()) &&
                    std::ranges::max(now.samples) > 150)
            << method.name;
        before = now;
    }
}

TEST_P(WindowExplain, AVideoIsExplainedAsItPlays) {
    if (!is_installed("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed";
    open("lenet5");
    choose("method.gradcam");
    ASSERT_NO_FATAL_FAILURE(drop_video_of_digits());
    for (const char* digit : {"(class 2)", "(class 5)"}) {
        run_until([&] {
            return scene().live && explainer().figure() &&
                   shown().summary.find(digit) != std::string::npos;
        });
    }
    EXPECT_NE(workspace->document.live().video(), nullptr);
}

TEST_P(WindowExplain, TheTimedFrameHoldsTheNewPicturesExplanation) {
    open("lenet5");
    choose("method.integrated");
    application->time_new_image(read_image(sample("digits/7.png")));
    EXPECT_EQ(explainer().progress(), 1);
    EXPECT_THAT(shown().summary, HasSubstr("(class 7)"));
}

TEST_P(WindowExplain, AClassIsChosenByAClickOrByName) {
    open("zfnet");
    click("class.1");
    EXPECT_THAT(shown().summary, HasSubstr(scene().model().label(scene().top[1].index)));
    key("ctrl+f");
    type("ESPR");
    key("Down");
    key("Return");
    EXPECT_EQ(shown().summary, "espresso (class 967), at relu5");
    click_layer("fc6");
    click("subject.channel");
    EXPECT_EQ(explainer().refusal(), "Grad-CAM needs a layer with maps, and fc6 has none");
}

TEST_P(WindowExplain, AContrastAndABaselineAreChosenFromTheirMenus) {
    open("lenet5");
    choose("method.integrated");
    click("versus");
    click("versus.1");
    const auto label = [&](int rank) { return scene().model().label(scene().top[rank].index); };
    EXPECT_EQ(shown().summary, label(0) + " rather than " + label(1));
    const std::string from_zero = shown().pictures.back().caption;
    click("baseline");
    click("baseline.white");
    EXPECT_NE(shown().pictures.back().caption, from_zero);
    click("versus");
    click("versus.none");
    EXPECT_THAT(shown().summary, testing::Not(HasSubstr("rather")));
}

TEST_P(WindowExplain, TheMethodsAreRatedSideBySideAndAClickOpensOne) {
    open("lenet5");
    choose("view.faithfulness");
    for (const char* id : {"gradcam", "occlusion", "random", "edges", "deletion", "insertion"})
        EXPECT_TRUE(shows(std::string("faithfulness.") + id)) << id;
    EXPECT_FALSE(shows("faithfulness.stop"));
    click("faithfulness.smoothgrad");
    EXPECT_THAT(shown().pictures.back().caption, HasSubstr("Mean gradient"));
}

TEST_P(WindowExplain, DeconvAndTheFieldFollowTheCursor) {
    open("lenet5");
    click_layer("relu2");
    const Rect map = rect("channel.map");
    move_to(map.origin() + Point{0.55F * map.width, 0.35F * map.height});
    // Row 3, column 5 sees rows 4 to 17 and columns 8 to 21.
    const Rect picture = rect("input.picture");
    EXPECT_NEAR(rect("input.field").top, picture.top + picture.height * 4 / 28, 1);
    EXPECT_NEAR(rect("input.field").right(), picture.left + picture.width * 22 / 28, 1);
    xdotool({"click", "1"});
    key("l");
    move_to({600, 10});
    EXPECT_THAT(shown().summary, HasSubstr("row 3, column 5"));
    move_to(rect("grid.first").centre());
    EXPECT_THAT(shown().summary, HasSubstr("relu2, channel 0,"));
    EXPECT_TRUE(shows("channel.projection"));
}

TEST_P(WindowExplain, AnAllZeroMapShowsAsEmpty) {
    open("lenet5");
    choose("method.deconv");
    click_layer("pool1");
    const Floats values = scene().snapshot->read_channel(workspace->selection.layer(),
                                                         workspace->selection.channel());
    workspace->selection.position = std::ranges::find(values, 0.0F) - values.begin();
    move_to({600, 10});
    EXPECT_EQ(shown().pictures.back().caption, "Empty: zero everywhere");
    const auto [darkest, lightest] =
        std::ranges::minmax(screen(rect("picture.1").inset(2)).samples);
    EXPECT_EQ(std::tuple(darkest, lightest), std::tuple(104, 120));
}

TEST_P(WindowExplain, ALongJobLeavesTheWindowFreeAndCanBeStopped) {
    open("zfnet");
    explain_choices() = {.method = find_method("occlusion"),
                         .options = {{"square", 49}, {"stride", 1}}};
    workspace->settings.view = "explain";
    application->show();
    while (!shows("picture.3") || !shows("explain.stop")) application->step(0.01);
    key("Escape");
    EXPECT_LT(explainer().progress(), 0.9);
    EXPECT_TRUE(shows("explain.restart") && shows("picture.3"));
}

TEST_P(WindowExplain, SwitchingAChannelOffChangesLaterLayersUntilUndone) {
    open("lenet5");
    const float original = scene().top[0].probability;
    const Floats conv2 = scene().snapshot->read(4).values;
    key("x");
    EXPECT_EQ(scene().snapshot->statistics(3)[workspace->selection.channel()].max, 0);
    EXPECT_TRUE(scene().snapshot->read(4).values != conv2);
    EXPECT_EQ(scene().unedited_top.at(0), original);
    key("5");
    EXPECT_TRUE(shows("picture.4") && shows("grid"));
    click(rect("strength").origin() + Point{rect("strength").width * 2 / 3, 5});
    EXPECT_NEAR(workspace->selection.strength(), 2, 0.06);
    click("predictions.undo");
    EXPECT_TRUE(scene().snapshot->read(4).values == conv2);
}

TEST_P(WindowExplain, AChannelThatIsSwitchedOffHasNoGradient) {
    open("lenet5");
    choose("view.explain");
    choose("method.gradient");
    click("subject.channel");
    EXPECT_THAT(shown().pictures.back().caption, HasSubstr("Gradient: -"));
    key("x");
    EXPECT_THAT(shown().summary, HasSubstr("1 channel changed"));
    EXPECT_EQ(shown().pictures.back().caption, "Empty: zero everywhere");
    key("u");
    EXPECT_THAT(shown().pictures.back().caption, HasSubstr("Gradient: -"));
}

TEST_P(WindowExplain, AStridedMapCoversThePictureAndItsChannelsAreClasses) {
    open(write_model(scratch, "1 1 16 16",
                     floats("w", "2 1 1 1", "1 3") +
                         node("Conv", "x w", "y", ints_attribute("strides", "8 8"))),
         {scratch.write("ones.npy", encode_npy({{1, 1, 16, 16}, Floats(256, 1.0F)}))});
    key("Escape");
    key("o");
    const Rect picture = rect("input.picture");
    EXPECT_EQ(pixel(picture.origin() + Point{picture.width, picture.height} * 0.9F),
              pixel(picture.centre()));
    choose("view.explain");
    choose("method.gradient");
    key("ctrl+f");
    type("channel 1");
    key("Return");
    EXPECT_EQ(shown().summary, "y, channel 1, all pixels");
    EXPECT_EQ(shown().pictures.back().caption, "Gradient: 0 to 3");
}

TEST_P(WindowExplain, ADraggedSquareCoversTheInput) {
    open("zfnet");
    const Point middle = rect("input.picture").centre();
    move_to(middle + Point{30, 30});
    xdotool({"mousedown", "1"});
    move_to(middle);
    xdotool({"mouseup", "1"});
    move_to({600, 10});
    EXPECT_EQ(pixel(middle), (Rgb8{115, 115, 115}));
    EXPECT_NE(scene().top[0].probability, scene().unedited_top.at(0));
    EXPECT_FALSE(workspace->settings.overlay_on_input);
}

TEST_P(WindowExplain, APinnedInputIsShownBesideTheNextOne) {
    open("lenet5");
    key("p");
    EXPECT_EQ(std::ranges::max(screen(rect("picture.4")).samples), 120);  // The empty picture.
    const Image seven = screen(rect("picture.0"));
    click("sample.1");
    EXPECT_TRUE(screen(rect("picture.0")) == seven);
    EXPECT_GT(std::ranges::max(screen(rect("picture.4")).samples), 200);
    key("m");
    EXPECT_FALSE(scene().other);
}

INSTANTIATE_ON(WindowExplain, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
