// What follows a model, and what stays, when the model or the files beside it change.
#include <future>

#include "engine/base/assets.hpp"
#include "engine/model/card/card.hpp"
#include "tests/app/workspace_fixture.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;

class ChangingModels : public WorkspaceFixture {
protected:
    Path mine() const { return scratch.copy(model_file("lenet5"), "mine.onnx"); }
    void save_choice(const ModelSettings& choice) {
        Document& document = workspace->document;
        document.use_settings(choice.over(document.settings()));
        settle();
        document.save_settings(document.settings());
        settle();
    }
};

TEST_P(ChangingModels, ATimerThatIsDueWithTheNewSceneSeesNothingOfTheOld) {
    open("lenet-residual");
    workspace->selection.select_layer(scene().graph().tensor_count() - 1);
    workspace->settings.view = "arithmetic";
    arithmetic().slide(true);
    workspace->document.use_model("lenet-simard");
    std::promise<void> loaded;
    workspace->document.scheduler().worker().repeat([&loaded] {
        loaded.set_value();
        return false;
    });
    loaded.get_future().wait();
    std::string layer_seen;
    Timer timer(workspace->document.scheduler());
    timer.start({}, [&] {
        if (workspace->selection.layer() < scene().graph().tensor_count()) layer_seen = layer();
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(310));
    workspace->poll();
    EXPECT_EQ(layer_seen, layer());
    EXPECT_FALSE(arithmetic().is_streaming());
    EXPECT_FALSE(workspace->selection.position);
}

TEST_P(ChangingModels, NoResultAboutTheOldOneIsLeftForAFrame) {
    const auto switch_model = [this] {
        workspace->press("M");
        workspace->wait();
    };
    open("lenet-residual");
    press("9");
    ASSERT_FALSE(sweeper().points().empty());
    switch_model();
    EXPECT_TRUE(sweeper().points().empty());

    open("lenet-residual");
    press("4");
    ASSERT_TRUE(explainer().figure());
    switch_model();
    EXPECT_FALSE(explainer().figure());

    open("lenet-residual");
    press("7");
    ASSERT_FALSE(profile().timings().empty());
    switch_model();
    EXPECT_TRUE(profile().timings().empty());
}

TEST_P(ChangingModels, ARunWaitsForItsModelAndItsWeightsGoWithIt) {
    const auto use = [this](const char* model) {
        workspace->document.use_model(model);
        settle();
    };
    open("lenet5", {sample("digits/3.png")});
    const Floats own = output();
    press("G");
    press("J");
    const Floats trained = output();
    use("lenet-simard");
    use("lenet5");
    EXPECT_EQ(output(), trained);

    use("lenet-simard");
    press("J");
    ASSERT_EQ(workspace->dialogs.open, Dialog::Unsaved);
    workspace->safeguard.discard();
    settle();
    use("lenet5");
    EXPECT_EQ(output(), own);
}

TEST_P(ChangingModels, OneWhoseFileHasGoneServesUntilItIsReadAgain) {
    open(mine());
    std::filesystem::remove(scratch / "mine.onnx");
    drop(sample("digits/3.png"));
    EXPECT_EQ(std::tuple(scene().top[0].index, notice()), std::tuple(3, ""));
    press("F5");
    EXPECT_THAT(notice(), HasSubstr("mine.onnx: no such file"));
}

TEST_P(ChangingModels, F5ReadsTheLabelsAgainAndKeepsWhatIsChosen) {
    scratch.write("mine.convscope.json", R"({"labels": "names.txt"})");
    scratch.write("names.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n");
    open(mine());
    press("X");
    workspace->selection.camera.zoom = 2;
    scratch.write("names.txt", "ant\nb\nc\nd\ne\nf\ng\nh\ni\nj\n");
    press("F5");
    EXPECT_EQ(scene().model().label(0), "ant");
    EXPECT_EQ(std::tuple(workspace->selection.strength(), workspace->selection.camera.zoom),
              std::tuple(0, 2));
}

TEST_P(ChangingModels, SavingBesideItWritesOnlyWhatWasChosenSince) {
    const Path model = mine();
    open(model);
    save_choice({.fit = Fit::Stretch});
    EXPECT_EQ(read_card_beside(model), ModelSettings{.fit = Fit::Stretch});
    // As another window would.
    save_choices(load_model(model), {.fit = Fit::Pad, .licence = "Mine"});
    save_choice({.preset = "raw"});
    EXPECT_EQ(read_card_beside(model),
              (ModelSettings{.fit = Fit::Pad, .preset = "raw", .licence = "Mine"}));
}

INSTANTIATE_ON(ChangingModels, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
