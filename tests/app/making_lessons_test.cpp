#include <set>

#include "engine/base/assets.hpp"
#include "engine/model/card/card.hpp"
#include "tests/app/workspace_fixture.hpp"

namespace convscope::test {
namespace {

namespace fs = std::filesystem;
using namespace app;
using testing::ElementsAre;
using testing::HasSubstr;

class MakingLessons : public WorkspaceFixture {
protected:
    void add_step(const std::string& title) {
        press("Ctrl+Shift+A");
        workspace->lesson_editor.write(title, "About " + title);
        settle();
    }
    void save(const Path& name) {
        workspace->lesson_editor.save(scratch / name);
        settle();
    }
    std::vector<std::string> titles() const {
        std::vector<std::string> all;
        for (const auto& step : workspace->lesson.steps()) all.push_back(step->title);
        return all;
    }
    std::set<std::string> files_in(const Path& name) const {
        std::set<std::string> files;
        for (const auto& entry : fs::recursive_directory_iterator(scratch / name)) {
            if (entry.is_regular_file())
                files.insert(entry.path().lexically_relative(scratch / name));
        }
        return files;
    }
    void edit_a_weight(float value) {
        workspace->document.edit_weights(
            {{{scene().graph().find_layer("conv1").value(), 0, 12}, value}});
        settle();
    }
};

TEST_P(MakingLessons, AFolderHoldsAllThatItsStepsNeedWhereverItIsMoved) {
    const PrivateCache cache;
    scratch.write("own/net.convscope.json",
                  card_text({.fit = Fit::Stretch,
                             .labels = Labels{{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}}},
                            {}));
    open(scratch.copy(model_file("lenet5"), "own/net.onnx"),
         {scratch.copy(sample("digits/7.png"), "own/a/digit.png")});
    edit_a_weight(9);
    std::vector<Floats> outputs{output()};
    add_step("edited");
    press("U");
    drop(scratch.copy(sample("digits/3.png"), "own/b/digit.png"));
    workspace->document.use_settings({.mean = {{100.0F}}, .deviation = {{200.0F}}});
    settle();
    outputs.push_back(output());
    add_step("other picture");
    press("G");
    press("J");
    outputs.push_back(output());
    add_step("trained");
    save("made");
    EXPECT_FALSE(workspace->lesson.is_unsaved());

    workspace.reset();
    fs::remove_all(scratch / "own");
    fs::rename(scratch / "made", scratch / "moved");
    EXPECT_THAT(read_file(scratch / "moved/lesson.convview"), testing::Not(HasSubstr("..")));
    open("zfnet");
    drop(scratch / "moved");
    ASSERT_THAT(titles(), ElementsAre("edited", "other picture", "trained"));
    for (const Floats& expected : outputs) {
        settle();
        EXPECT_EQ(output(), expected) << workspace->lesson.view().title << notice();
        EXPECT_EQ(scene().model().label(7), "h");
        press("N");
    }
}

TEST_P(MakingLessons, StepsAreMovedRetakenAndDeletedAndThatIsUndone) {
    open("lenet5");
    for (const char* title : {"a", "b", "c"}) add_step(title);
    workspace->lesson_editor.move(2, 0);
    EXPECT_THAT(titles(), ElementsAre("c", "a", "b"));
    press("6");
    workspace->commands.run("step.retake");
    EXPECT_EQ(std::tuple(workspace->lesson.view().settings.view, workspace->lesson.view().text),
              std::tuple("graph", "About c"));
    settle();
    workspace->commands.run("step.delete");
    settle();
    EXPECT_THAT(titles(), ElementsAre("a", "b"));
    EXPECT_EQ(workspace->settings.view, "maps");
    press("Ctrl+Z");
    EXPECT_THAT(titles(), ElementsAre("c", "a", "b"));
    EXPECT_EQ(workspace->settings.view, "graph");
    press("Ctrl+Shift+Z");
    EXPECT_THAT(titles(), ElementsAre("a", "b"));
}

TEST_P(MakingLessons, AnUnsavedOneIsNotDroppedUnasked) {
    open("lenet5");
    add_step("mine");
    for (const char* key : {"F3", "Ctrl+Q"}) {
        press(key);
        EXPECT_EQ(std::exchange(workspace->dialogs.open, Dialog::None), Dialog::Unsaved) << key;
        settle();
    }
    workspace->lesson.end();
    EXPECT_THAT(titles(), ElementsAre("mine"));
}

TEST_P(MakingLessons, SavingAgainRemovesOnlyTheCopiesThatNoStepNeeds) {
    open("lenet5", {scratch.copy(sample("digits/1.png"), "kept.png")});
    add_step("kept");
    const Path secret = scratch.copy(sample("digits/2.png"), "private.png");
    drop(secret);
    add_step("private");
    save("made");
    scratch.write("made/copies/pictures/notes.txt", "mine");
    open("lenet5", {scratch / "made"});
    press("N");
    workspace->commands.run("step.delete");
    save("made");
    EXPECT_THAT(files_in("made"), ElementsAre("copies/pictures/kept.png",
                                              "copies/pictures/notes.txt", "lesson.convview"));
    EXPECT_TRUE(fs::exists(secret));
}

TEST_P(MakingLessons, AFailedSaveNamesTheStepAndLeavesNothing) {
    open("lenet5", {scratch.copy(sample("digits/1.png"), "1.png")});
    add_step("a");
    drop(scratch.copy(sample("digits/2.png"), "2.png"));
    add_step("b");
    fs::remove(scratch / "2.png");
    save("made");
    EXPECT_THAT(notice(), testing::AllOf(HasSubstr("step 2"), HasSubstr("2.png")));
    EXPECT_FALSE(fs::exists(scratch / "made"));
    EXPECT_TRUE(workspace->lesson.is_unsaved());
}

TEST_P(MakingLessons, TheNextStepDropsAStudentsEditsButUndoBringsThemBack) {
    open("lenet5");
    add_step("a");
    add_step("b");
    save("made");
    open("lenet5", {scratch / "made"});
    press("N");
    press("V");
    EXPECT_FALSE(workspace->commands.can_run("undo"));
    edit_a_weight(9);
    press("N");
    EXPECT_TRUE(scene().edits.weights.empty());
    press("Ctrl+Z");
    EXPECT_EQ(scene().edits.weights.size(), 1);
}

TEST_P(MakingLessons, AWeightThatTheModelLacksIsNamed) {
    open("lenet5");
    drop(scratch.write("v.convview", R"({"format": 3, "views": [{"model": "lenet5",
        "edited_weights": [{"layer": "conv1", "channel": 0, "weights": [[25, 1]]}]}]})"));
    EXPECT_THAT(notice(), HasSubstr("conv1 does not have: channel 0, index 25"));
}

INSTANTIATE_ON(MakingLessons, DeviceKind::Cpu);

}  // namespace
}  // namespace convscope::test
