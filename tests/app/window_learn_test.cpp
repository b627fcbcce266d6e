#include "tests/app/window_fixture.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;

class WindowLearn : public WindowFixture {
protected:
    const TrainingReport& report() const {
        if (!training().report()) throw std::runtime_error("there is no run");
        return *training().report();
    }
    Floats first_maps() const { return scene().snapshot->read(1).values; }
};

TEST_P(WindowLearn, ARunStartsPausesStepsAndIsSaved) {
    open("lenet5", {sample("digits/7.png")});
    const Floats as_shipped = first_maps();
    click("heading.training");
    click("run.reset");
    EXPECT_LT(report().test.accuracy, 0.3);
    const Floats at_random = first_maps();
    const Image weights = screen(rect("train.WEIGHTS"));
    EXPECT_NE(at_random, as_shipped);
    click("run.step");
    EXPECT_EQ(report().steps, 1);
    EXPECT_NE(first_maps(), at_random);

    click("pace.fast");
    click("run.start");
    run_until([this] { return report().test.accuracy > 0.9; });
    click("run.start");
    settle();
    EXPECT_FALSE(training().is_running());
    EXPECT_NE(screen(rect("train.WEIGHTS")), weights);
    EXPECT_TRUE(shows("mistake.0") && shows("train.confusion") && shows("train.GRADIENTS"));

    const Floats trained = first_maps();
    click("train.save");
    enter_path("mine.onnx");
    click("train.restore");
    EXPECT_EQ(first_maps(), as_shipped);
    drop(scratch / "mine.onnx");
    EXPECT_EQ(first_maps(), trained);
}

TEST_P(WindowLearn, TheFiltersAreShownWithoutTheirRandomStart) {
    const auto filters = [](const Model& model) {
        return parameters_of(model.graph->producer(model.find_layer("conv1"))->op)->weights->values;
    };
    open("lenet5");
    click("heading.training");
    EXPECT_TRUE(shows("train.WEIGHTS"));
    click("run.reset");
    const Floats start = filters(*report().model);
    EXPECT_THAT(filters(report().learned), testing::Each(0));
    const Image blank = screen(rect("train.LEARNED"));
    click("run.step");
    click("run.step");
    const Floats now = filters(*report().model);
    const Floats learned = filters(report().learned);
    for (std::size_t i = 0; i < now.size(); ++i) EXPECT_NEAR(start[i] + learned[i], now[i], 1e-6);
    EXPECT_NE(screen(rect("train.LEARNED")), blank);
}

TEST_P(WindowLearn, ADivergingRunStopsAndCanBeReset) {
    open("lenet5");
    key("g");
    click("optimiser.sgd");
    drag("rate", {{0.99F, 0.5F}});
    release();
    key("space");
    run_until([this] { return shows("run.trouble"); });
    EXPECT_THAT(training().error(), HasSubstr("diverged"));
    key("ctrl+r");
    if (shows("unsaved.discard")) click("unsaved.discard");
    EXPECT_FALSE(shows("run.trouble"));
}

TEST_P(WindowLearn, XorEvolvesAndTheBestIsSavedAndOpened) {
    open("lenet5");
    click("heading.training");
    click("view.evolve");
    const auto best = [this] { return evolution().report()->fitness.best; };
    EXPECT_LT(best(), 1);
    click("pace.fast");
    click("run.start");
    run_until([this] { return !evolution().is_running(); });
    settle();
    EXPECT_EQ(best(), 1);
    EXPECT_TRUE(shows("evolve.fitness") && shows("bits.hidden") && shows("genes.output"));
    click("evolve.save");
    enter_path("best.json");
    click("task.and");
    click("evolve.open");
    enter_path("best.json");
    EXPECT_EQ(evolution().task(), FitnessProblem::Xor);
    EXPECT_EQ(evolution().report()->generation, 0);
    EXPECT_EQ(best(), 1);
}

INSTANTIATE_ON(WindowLearn, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
