#include <cmath>

#include "tests/app/window_fixture.hpp"

namespace convscope::test {
namespace {

using namespace app;

class WindowBackward : public WindowFixture {
protected:
    const BackwardSide& backward() const { return arithmetic().backward(); }
};

TEST_P(WindowBackward, TheStepOnAClickedWeightLowersTheLossAsShown) {
    open("lenet5");
    choose("view.arithmetic");
    click("arithmetic.direction.backward");
    EXPECT_EQ(backward().filter()->true_class, 7);
    click("backward.class.9");
    EXPECT_EQ(workspace->selection.class_index, 9);
    const Rect kernel = rect("backward.weights");
    click(kernel.origin() + Point{0.7F, 0.3F} * kernel.width);
    const WeightId weight{scene().graph().find("conv1").value(), workspace->selection.channel(), 8};
    EXPECT_EQ(backward().weight(), weight);
    for (int i = 0; i < 5; ++i) EXPECT_FALSE(application->step(0.05));

    type_into("backward.rate", "0.25");
    EXPECT_EQ(backward().step().rate, 0.25);
    const float value = backward().step().after();
    const double promised = backward().loss_after().value();
    EXPECT_LT(promised, backward().filter()->loss.value - 1e-4);
    click("backward.step");
    EXPECT_EQ(scene().edits.weights, (WeightEdits{{weight, value}}));
    EXPECT_EQ(backward().weight(), weight);
    EXPECT_NEAR(-std::log(scene().snapshot->read(scene().model().output()).values[9]), promised,
                2e-5);

    click_layer("flatten");
    EXPECT_TRUE(shows("layer.message"));
    EXPECT_FALSE(workspace->commands.can_run("arithmetic.step"));
}

TEST_P(WindowBackward, ASavedViewChoosesTheWeightAndTheLearningRate) {
    const auto open_with_weight = [this](int weight) {
        const Path file = scratch / "backward.convview";
        write_file(file, R"({"format": 1, "views": [{"model": "lenet5", "view": "arithmetic",
            "layer": "fc5", "channel": 2, "class": 2, "direction": "backward",
            "learning_rate": 0.3, "weight": )" +
                             std::to_string(weight) + "}]}");
        open("lenet5", {file});
    };
    open_with_weight(83);
    EXPECT_EQ(backward().weight(), (WeightId{scene().graph().find("fc5").value(), 2, 83}));
    EXPECT_EQ(backward().step().rate, 0.3);
    open_with_weight(84);
    EXPECT_EQ(backward().weight().index, backward().filter()->steepest_weight());
}

INSTANTIATE_ON(WindowBackward, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
