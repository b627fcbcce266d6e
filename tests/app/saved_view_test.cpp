#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "tests/app/workspace_fixture.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

namespace fs = std::filesystem;
using namespace app;
using testing::HasSubstr;
using testing::Not;

class SavedViews : public WorkspaceFixture {
protected:
    /// Returns the file's text.
    std::string save(const Path& name) {
        fs::create_directories((scratch / name).parent_path());
        workspace->lesson.save_view(scratch / name);
        settle();
        return read_file(scratch / name);
    }

    Path view_with(const std::string& fields) const {
        return scratch.write("a.convview",
                             fmt::format(R"({{"format": 1, "views": [{{{}}}]}})", fields));
    }

    /// With the fields that release 0.1.0 wrote into every view, in its order.
    Path released_view(const std::string& files, const std::string& more) const {
        return view_with(fmt::format(
            R"("model": "lenet5", "title": "a", "text": "", "partial": false, {}, "layer": "relu2",
            "channel": 3, "position": 12, "view": "overlay", "sort": "peak", "range": "layer",
            "palette": "ocean", "graph": "large", "overlay": true, "magnification": 1.0,
            "centre_x": 0.5, "centre_y": 0.5, "method": "gradcam", "subject": "channel", "class": 4,
            "square": 6, "stride": 2, "live_deconv": false, "slides": false, "sweep": "turn",
            "task": "xor", "right": 0, "down": 0, "turn": 10, "zoom": 0, "blur": 0, "noise": 0,
            "nudge": 0, {})",
            files, more));
    }

    std::vector<Path> names_in(const Path& folder) const {
        std::vector<Path> names = list_folder(scratch / folder);
        for (Path& name : names) name = name.filename();
        return names;
    }
};

TEST_P(SavedViews, KeepTheTrainedWeightsAndReplaceNothingElse) {
    const Path mine = scratch.write("class/a_files/trained.onnx", "mine");
    open(scratch.copy(model_file("lenet5"), "source.onnx"), {sample("digits/3.png")});
    const Floats untrained = output();
    press("G");
    press("J");
    const Floats trained = output();
    ASSERT_NE(trained, untrained);
    fs::remove(scratch / "source.onnx");
    save("class/a.convview");
    save("class/a.convview");
    EXPECT_FALSE(training().is_unsaved());
    EXPECT_EQ(read_file(mine), "mine");
    EXPECT_THAT(names_in("class"),
                testing::UnorderedElementsAre("a.convview", "a_files", "a_files2"));

    press("J");
    save("class/b.convview");
    fs::rename(scratch / "class", scratch / "moved");
    open("zfnet", {scratch / "moved/a.convview"});
    EXPECT_EQ(output(), trained);
}

TEST_P(SavedViews, KeepTheBestIndividual) {
    open("lenet5");
    press("E");
    evolution().pace = Pace::Fast;
    evolution().start();
    run_until([this] { return !evolution().is_running(); });
    save("a.convview");
    EXPECT_FALSE(evolution().is_unsaved());
    open("lenet5", {scratch / "a.convview"});
    EXPECT_EQ(evolution().report()->fitness.best, 1);
}

TEST_P(SavedViews, NameOnlyWhatIsShownAndMoveWithTheFolderAbove) {
    open(scratch.copy(model_file("lenet5"), "work/models/mine.onnx"),
         {scratch.copy(sample("digits/3.png"), "work/photos/three.png")});
    workspace->document.use_settings(
        {.labels_file = scratch.write("work/names.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n")});
    settle();
    press("P");
    drop(scratch.copy(sample("digits/5.png"), "work/photos/five.png"));
    explain_choices().photos = {scratch / "private"};
    const std::string text = save("work/views/a.convview");
    EXPECT_THAT(text, Not(HasSubstr("\"/")));
    EXPECT_THAT(text, Not(HasSubstr("private")));

    fs::rename(scratch / "work", scratch / "moved");
    open("zfnet", {scratch / "moved/views/a.convview"});
    EXPECT_EQ(scene().model().label(scene().top[0].index), "f");
    EXPECT_EQ(scene().edits.pinned, scratch / "moved/photos/three.png");
}

TEST_P(SavedViews, OfADrawingNameNoPicture) {
    open("lenet5", {scratch.copy(sample("digits/3.png"), "private.png")});
    draw_a_stroke();
    const Floats drawn = output();
    EXPECT_THAT(save("a.convview"), Not(HasSubstr("private")));
    open("lenet5", {scratch / "a.convview"});
    EXPECT_EQ(output(), drawn);
    EXPECT_FALSE(workspace->document.live().has_unsaved_drawing());
}

TEST_P(SavedViews, OfAVideoHoldItsFrame) {
    if (!is_installed("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed";
    const Path clip = scratch / "five.mkv";
    ASSERT_EQ(run_process({"ffmpeg", "-loop", "1", "-i", sample("digits/5.png"), "-t", "1", "-c:v",
                           "ffv1", clip})
                  .status,
              0);
    open("lenet5", {scratch.copy(sample("digits/3.png"), "private.png"), clip});
    run_until([this] { return scene().live != nullptr; });
    press("Space");
    const Floats of_frame = output();
    EXPECT_THAT(save("a.convview"), Not(HasSubstr("private")));
    open("lenet5", {scratch / "a.convview"});
    EXPECT_EQ(scene().top[0].index, 5);
    EXPECT_EQ(output(), of_frame);
}

TEST_P(SavedViews, ThatCouldNotBeOpenedAgainAreNotWritten) {
    open("lenet5", {scratch.copy(sample("digits/3.png"), "three.png")});
    press("G");
    press("J");
    fs::remove(scratch / "three.png");
    workspace->lesson.save_view(scratch / "a.convview");
    settle();
    EXPECT_THAT(notice(), HasSubstr("three.png: no such file"));
    EXPECT_THAT(names_in("."), testing::IsEmpty());
    EXPECT_TRUE(training().is_unsaved());
}

TEST_P(SavedViews, OfTheFirstReleaseOpenWhole) {
    const Path picture = scratch.copy(sample("digits/3.png"), "elsewhere/three.png");
    open("zfnet",
         {released_view(
             fmt::format(R"("input": "{}", "pinned": "sample:digits/5.png")", picture.string()),
             R"("card": {"format":2,"preprocessing":{"fit":"stretch"}}, "cover": [1,2,6],
                      "changes": [{"layer":"relu1","channel":2,"factor":0.0}], "photos": ["/gone"])")});
    EXPECT_EQ(std::tuple(scene().input, layer(), workspace->selection.channel(),
                         workspace->selection.unit().position),
              std::tuple(picture, "relu2", 3, 12));
    EXPECT_EQ(std::tuple(workspace->settings.view, workspace->selection.class_index,
                         scene().model().card.preprocessing.framing.fit),
              std::tuple("overlay", 4, Fit::Stretch));
    EXPECT_EQ(std::tuple(scene().edits.pinned, scene().edits.ablations.size(),
                         scene().edits.cover.value().side),
              std::tuple(sample("digits/5.png"), 1, 6));

    open("zfnet",
         {released_view(R"("input": "/gone/before.png")",
                        R"("drawing": [{"erases":false,"points":[[140,40],[140,240]]}])")});
    EXPECT_EQ(std::tuple(scene().input_name(), layer(), notice()),
              std::tuple("Your drawing", "relu2", ""));
}

TEST_P(SavedViews, ThatCannotBeShownAsTheyAreWrittenAreErrors) {
    scratch.write("broken.png", "no picture");
    for (const auto& [fields, words] : std::vector<std::pair<std::string, std::string>>{
             {R"("input": "gone.png")", "gone.png: no such file"},
             {R"("pinned": "gone.png")", "gone.png: no such file"},
             {R"("input": "broken.png")", "broken.png"},
             {R"("pinned": "broken.png")", "broken.png"},
             {R"("individual": "gone.json", "view": "evolve")", "gone.json"},
             {R"("imput": "sample:digits/3.png")", "unknown field \"imput\""},
             {R"("drawing": [{"erase": true, "points": []}])", "unknown field \"erase\""},
             {R"("changes": [{"layer": "relu1", "channel": 0, "factor": 0, "of": 1}])", "\"of\""},
             {R"("card": {"preset": "raw"})", "unknown field \"preset\""},
             {R"("layer": "relu")", "does not have: 'relu'"},
             {R"("layer": "relu1", "channel": 6)", "relu1 has no channel 6"},
             {R"("layer": "relu1", "position": 784)", "relu1 has no position 784"},
             {R"("changes": [{"layer": "relu1", "channel": 6, "factor": 0}])", "no channel 6"},
             {R"("class": 10)", "has no class 10"}}) {
        const Path view = view_with(R"("model": "lenet5", )" + fields);
        EXPECT_THAT([&] { open("lenet5", {view}); }, refuses_with(words));
        open("lenet5");
        drop(view);
        EXPECT_THAT(notice(), HasSubstr(words));
    }
}

TEST_P(SavedViews, KeepTheirPictureEvenIfItIsASampleOfTheModelBefore) {
    open("lenet5");
    write_model(scratch, "1 3 8 8", node("Relu", "x", "y"), 13,
                R"({"preprocessing": {"preset": "raw"}})");
    drop(view_with(R"("model": "model.onnx", "input": "sample:digits/3.png")"));
    EXPECT_EQ(scene().input, sample("digits/3.png"));
}

TEST_P(SavedViews, GiveWayToFlagsAndKeepTheRest) {
    const Path view = view_with(R"("model": "lenet5", "input": "gone.png", "layer": "conv2",
        "channel": 3, "palette": "grey", "card": {"preprocessing": {"fit": "stretch"}})");
    const Path picture = sample("digits/3.png");
    open("zfnet", {view, picture},
         {.model = "lenet-simard", .input = picture, .order = Order::Mean, .view = "filters"});
    EXPECT_EQ(
        std::tuple(scene().model().name, scene().input, layer(), workspace->selection.channel()),
        std::tuple("lenet-simard", picture, "conv2", 3));
    const ViewSettings& settings = workspace->settings;
    EXPECT_EQ(std::tuple(settings.view, settings.order, settings.palette),
              std::tuple("filters", Order::Mean, Palette::Grey));
    EXPECT_EQ(scene().model().card.preprocessing.framing.fit, Fit::Digit);

    open("zfnet", {view, picture}, {.input = picture, .layer = "relu1", .channel = 5});
    EXPECT_EQ(std::tuple(layer(), workspace->selection.channel()), std::tuple("relu1", 5));
}

INSTANTIATE_ON(SavedViews, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
