// tests/data/released holds files as the release at commit e786cb1 wrote them. Never write them
// again: the expected values are what that release showed.
#include "app/shell/storage/preferences.hpp"
#include "engine/verify/verify.hpp"
#include "tests/app/workspace_fixture.hpp"

namespace convscope::test {
namespace {

using namespace app;

class ReleasedFiles : public WorkspaceFixture {
protected:
    Path released(const std::string& name) const {
        return scratch.copy(fixture("released/" + name), name);
    }
};

TEST_P(ReleasedFiles, ATrainedModelPassesAgainstItsReference) {
    const Verdict verdict =
        verify({released("trained.onnx"), released("reference.npz"), {}, GetParam()});
    EXPECT_EQ(verdict.first_failure(), nullptr);
    EXPECT_EQ(verdict.checks.size(), 11);
}

TEST_P(ReleasedFiles, ATrainedModelAndTheCardBesideItPredictAsTheyDid) {
    open(released("trained.onnx"), {released("three.png")});
    EXPECT_EQ(scene().top[1].index, 4);
    EXPECT_NEAR(scene().top[0].probability, 0.127920, 1e-5);

    released("trained.convscope.json");
    open(scratch / "trained.onnx", {scratch / "three.png"});
    EXPECT_EQ(scene().top[1].index, 1);
    EXPECT_NEAR(scene().top[0].probability, 0.092348, 1e-5);
}

TEST_P(ReleasedFiles, AViewOpensWhole) {
    released("trained.onnx");
    released("three.png");
    open("zfnet", {released("view.convview")});
    const ViewSettings& settings = workspace->settings;
    EXPECT_EQ(std::tuple(scene().input.filename(), layer(), workspace->selection.channel(),
                         workspace->selection.strength()),
              std::tuple("three.png", "s1", 2, 1.25F));
    EXPECT_EQ(std::tuple(settings.view, settings.order, settings.palette),
              std::tuple("explain", Order::Peak, Palette::Ocean));
    EXPECT_EQ(std::tuple(explain_choices().method->name, explain_choices().subject,
                         explain_choices().options.at("square")),
              std::tuple("occlusion", ExplainSubject::Channel, 7));
    EXPECT_EQ(scene().model().card.preprocessing.framing.fit, Fit::Stretch);
    EXPECT_NEAR(scene().unedited_top[0], 0.092348, 0.01);
}

TEST_P(ReleasedFiles, AnIndividualStillSolvesItsTask) {
    open("lenet5");
    evolution().start_from(load_individual(released("individual.json")));
    settle();
    EXPECT_EQ(std::tuple(evolution().task(), evolution().report()->fitness.best),
              std::tuple(FitnessProblem::Xor, 1));
}

TEST_P(ReleasedFiles, SettingsApply) {
    ViewSettings settings{.show_kernel_table = false};
    Preferences(released("settings.json")).apply_to(settings);
    EXPECT_EQ(
        std::tuple(settings.theme, settings.palette, settings.order, settings.show_kernel_table),
        std::tuple(Theme::Light, Palette::Ocean, Order::Peak, true));
}

INSTANTIATE_ON(ReleasedFiles, DeviceKind::Cpu);

}  // namespace
}  // namespace convscope::test
