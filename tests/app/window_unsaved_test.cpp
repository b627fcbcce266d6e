// Nothing drops a run, an evolution or a drawing unasked.
#include <csignal>
#include <thread>

#include <sys/wait.h>

#include "engine/base/assets.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

namespace fs = std::filesystem;
using namespace app;
using testing::HasSubstr;

class WindowUnsaved : public WindowFixture {
protected:
    bool asks() const { return shows("unsaved.discard"); }
    int steps() const { return training().last_report()->steps; }

    void train() {
        key("g");
        key("j");
    }
    void evolve() {
        key("e");
        key("j");
    }
    void draw() {
        key("w");
        drag("pad", {{0.5F, 0.1F}, {0.5F, 0.8F}});
        release();
    }
    /// Each of these asks, and is cancelled.
    void expect_questions(const std::vector<std::function<void()>>& actions) {
        for (std::size_t i = 0; i < actions.size(); ++i) {
            actions[i]();
            ASSERT_TRUE(asks()) << i;
            i % 2 == 0 ? key("Escape") : click("dialog.cancel");
        }
        EXPECT_FALSE(workspace->safeguard.has_quit());
    }
};

TEST_P(WindowUnsaved, NothingIsAskedWhereNothingWouldBeLost) {
    open("lenet5");
    key("g");
    click("run.reset");
    click("optimiser.sgd");
    click("train.restore");
    key("e");
    click("task.and");
    key("F3");
    workspace->lesson.go_to(11);  // It has a drawing.
    settle();
    ASSERT_TRUE(workspace->document.live().is_drawing());
    click_close_button();
    EXPECT_TRUE(workspace->safeguard.has_quit());
}

TEST_P(WindowUnsaved, WhateverWouldDropARunAsksFirst) {
    fs::create_directory(scratch / "data");
    open("lenet5");
    train();
    expect_questions({[this] { click("optimiser.sgd"); }, [this] { click("run.reset"); },
                      [this] { click("train.restore"); }, [this] { key("ctrl+q"); },
                      [this] { click_close_button(); },
                      [this] {
                          click("train.data");
                          enter_path("data");
                          click("dialog.accept");
                      },
                      [this] {
                          key("ctrl+p");
                          click_close_button();
                      }});
    EXPECT_EQ(std::tuple(steps(), training().options.optimiser), std::tuple(1, Optimiser::Adam));
    click("optimiser.sgd");
    click("unsaved.discard");
    EXPECT_EQ(std::tuple(steps(), training().options.optimiser), std::tuple(0, Optimiser::Sgd));
}

TEST_P(WindowUnsaved, WhateverWouldDropAnEvolutionAsksFirst) {
    open("lenet5");
    key("e");
    click("evolve.save");
    enter_path("first.json");
    evolution().choose(FitnessProblem::Or);
    settle();
    key("j");
    const Path view = scratch.write(
        "a.convview", R"({"format": 1, "views": [{"model": "lenet5", "view": "evolve"}]})");
    expect_questions({[this] { click("task.and"); }, [this] { click("run.reset"); },
                      [this] { key("ctrl+q"); }, [&] { drop(view); },
                      [this] {
                          click("evolve.open");
                          enter_path("first.json");
                      }});
    EXPECT_EQ(std::tuple(evolution().task(), evolution().report()->generation),
              std::tuple(FitnessProblem::Or, 1));
}

TEST_P(WindowUnsaved, ADrawingOutlastsOtherInputsAndClearButNotAnotherUnasked) {
    open("lenet5");
    draw();
    const std::vector<Stroke> strokes = workspace->document.live().drawing().strokes();
    click("pad.clear");
    click("pad.undo");
    drop(sample("digits/3.png"));
    key("F3");
    expect_questions({[this] { key("ctrl+q"); },
                      [this] {
                          workspace->lesson.go_to(11);
                          xdotool({"mousemove_relative", "1", "1"});
                      }});
    EXPECT_EQ(workspace->document.live().drawing().strokes(), strokes);
    EXPECT_EQ(workspace->lesson.position(), 0);
}

TEST_P(WindowUnsaved, ARunRestsDuringTheQuestionAndGoesOnAfterCancel) {
    open("lenet5");
    train();
    key("space");
    key("ctrl+q");
    EXPECT_FALSE(training().is_running());
    key("Escape");
    EXPECT_TRUE(training().is_running());
}

TEST_P(WindowUnsaved, QuittingWaitsUntilAllIsSaved) {
    open("lenet5", {sample("digits/3.png")});
    draw();
    const std::vector<Stroke> strokes = workspace->document.live().drawing().strokes();
    key("w");
    evolve();
    train();
    const Floats trained = scene().snapshot->read(1).values;
    key("ctrl+q");
    ASSERT_TRUE(shows("unsaved.training") && shows("unsaved.evolution") &&
                shows("unsaved.drawing"));

    key("Return");
    ASSERT_EQ(std::tuple(workspace->dialogs.open, workspace->dialogs.file.extensions[0]),
              std::tuple(Dialog::File, ".onnx"));
    key("Escape");
    click("unsaved.save");
    key("ctrl+a");
    enter_path("no folder/mine");
    ASSERT_EQ(std::tuple(workspace->dialogs.open, workspace->dialogs.file.extensions[0]),
              std::tuple(Dialog::File, ".onnx"));
    key("ctrl+a");
    enter_path("mine");
    EXPECT_FALSE(shows("unsaved.training"));

    click("unsaved.drawing.save");
    enter_path("drawing");
    EXPECT_FALSE(workspace->safeguard.has_quit());
    click("unsaved.save");
    enter_path("best");
    EXPECT_TRUE(workspace->safeguard.has_quit());

    open(scratch / "mine.onnx", {sample("digits/3.png")});
    EXPECT_EQ(scene().snapshot->read(1).values, trained);
    EXPECT_EQ(load_individual(scratch / "best.json").task, FitnessProblem::Xor);
    EXPECT_EQ(read_views(scratch / "drawing.convview").front().drawing, strokes);
}

TEST_P(WindowUnsaved, ASaveThatFailsLeavesTheQuestionWithItsCause) {
    open(scratch.copy(model_file("lenet5"), "mine.onnx"));
    draw();
    fs::remove(scratch / "mine.onnx");
    key("ctrl+q");
    key("Return");
    enter_path("drawing");
    EXPECT_TRUE(asks());
    EXPECT_THAT(workspace->safeguard.complaint(), HasSubstr("mine.onnx: no such file"));
    EXPECT_FALSE(workspace->safeguard.has_quit());
}

TEST_P(WindowUnsaved, AHeldKeyDoesNotAgreeToReplaceAFile) {
    const Path photo = scratch.write("photo.png", "mine");
    open("lenet5");
    key("ctrl+s");
    enter_path(".");
    key("ctrl+a");
    type("photo");
    send({"keydown", "Return"});
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    run_until([end] { return std::chrono::steady_clock::now() > end; });
    xdotool({"keyup", "Return"});
    EXPECT_EQ(read_file(photo), "mine");
    key("Return");
    EXPECT_NE(read_file(photo), "mine");
}

TEST_P(WindowUnsaved, LeavingTrainingBringsBackTheModelThatLenetStoodInFor) {
    const Path mine =
        write_model(scratch, "1 3 8 8", node("Neg", "x", "a") + node("Tanh", "a", "y"), 13,
                    R"({"preprocessing": {"preset": "raw"}})");
    open(mine, {sample("photos/coffee.jpg")});
    click_layer("a");
    workspace->selection.select_channel(2);
    key("x");
    const auto expect_mine = [&] {
        EXPECT_EQ(std::tuple(scene().model().name, scene().input, layer(),
                             workspace->selection.channel(), workspace->selection.strength()),
                  std::tuple(mine.string(), sample("photos/coffee.jpg"), "a", 2, 0));
    };
    click("heading.training");
    key("j");
    key("2");
    EXPECT_EQ(scene().model().card.title, "LeNet-5 (your run)");
    click("heading.training");
    click("heading.layer");
    expect_mine();

    click("heading.training");
    EXPECT_EQ(scene().model().card.title, "LeNet-5 (your run)");
    key("j");
    EXPECT_EQ(steps(), 2);
    key("g");
    expect_mine();
}

TEST_P(WindowUnsaved, CtrlCAsksInTheWindowAndASecondInsists) {
    const Path view = scratch.write("a.convview", R"({"format": 2, "views": [{"model": "lenet5",
        "drawing": [{"points": [[90, 40], [90, 240]]}, {"points": [[40, 90], [240, 90]]}]}]})");
    const Path err = scratch.write("err", "");
    const pid_t process = start_process(
        {"env", "--default-signal=INT", "XDG_CONFIG_HOME=" + scratch.path().string(),
         convscope_program(), "--device", device_key(GetParam()), "--size", "1280x720", view},
        scratch / "out", err);
    const auto xdo = [](std::vector<std::string> words) {
        words.insert(words.begin(), {"timeout", "120", "xdotool"});
        ASSERT_EQ(run_process(words).status, 0);
    };
    xdo({"search", "--sync", "--onlyvisible", "--name", "Your drawing", "mousemove", "--window",
         "%1", "600", "10"});
    // With one more stroke it is unsaved. The title shows when the pad has been shut after that.
    xdo({"search", "--name", "Your drawing", "mousemove", "--window", "%1", "150", "300", "sleep",
         "0.5", "mousedown", "1", "sleep", "0.5", "mouseup", "1"});
    xdo({"key", "w", "search", "--sync", "--name", "png"});
    kill(process, SIGINT);
    while (fs::is_empty(err)) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    int status = 0;
    ASSERT_EQ(waitpid(process, &status, WNOHANG), 0);
    kill(process, SIGINT);
    waitpid(process, &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status));
    EXPECT_THAT(read_file(err), HasSubstr("unsaved work"));
}

INSTANTIATE_ON(WindowUnsaved, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
