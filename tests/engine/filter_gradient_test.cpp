#include "engine/arithmetic/filter_gradient.hpp"

#include <cmath>

#include <gmock/gmock.h>

#include "engine/model/input.hpp"
#include "engine/model/target.hpp"
#include "engine/runtime/runner.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;

class FilterGradients : public OnDevice {
protected:
    void use(Model chosen, Floats fed, std::vector<Ablation> changes = {}) {
        model = std::move(chosen);
        input = std::move(fed);
        ablations = std::move(changes);
        pass = std::make_unique<GradientPass>(
            make_plan(model.graph, GetParam(), {.with_backward = true}));
        pass->ablate(ablations);
    }

    LossPass forward() {
        pass->forward(input);
        return {model, *pass, ablations};
    }

    /// From a copy of the network that really has this weight, run by the reference kernels.
    double loss_of_copy(const WeightId& weight, float value, int true_class) const {
        Runner runner(
            make_plan(with_edits(*model.graph, {{weight, value}}), DeviceKind::Reference));
        const Floats logits = runner.inspect(input, ablations)->read(logits_of(model)).values;
        const bool has_sigmoids = model.card.output == OutputKind::Scores;
        double sum = 0;
        for (const double z : logits) sum += has_sigmoids ? std::log1p(std::exp(z)) : std::exp(z);
        return (has_sigmoids ? sum : std::log(sum)) - logits[true_class];
    }

    void expect_finite_differences_agree(TensorId layer, int channel) {
        constexpr int kTrue = 3;
        const FilterGradient filter = filter_gradient(forward(), layer, channel, kTrue);
        const WeightId weight{layer, channel, filter.steepest_weight()};
        const float before = filter.weights[weight.index];
        const double gradient = filter.gradients[weight.index];
        EXPECT_NEAR(filter.loss.value, loss_of_copy(weight, before, kTrue), 1e-4);
        const float up = before + 1e-3F;
        const float down = before - 1e-3F;
        EXPECT_NEAR(
            gradient,
            (loss_of_copy(weight, up, kTrue) - loss_of_copy(weight, down, kTrue)) / (up - down),
            0.02 * std::abs(gradient) + 2e-3);
        EXPECT_NEAR(loss_with_weight(forward(), filter, weight.index, before - 0.5F),
                    loss_of_copy(weight, before - 0.5F, kTrue), 1e-4);
        steep_filters += std::abs(gradient) > 0.05 ? 1 : 0;
    }

    Scratch scratch;
    Model model;
    Floats input;
    std::vector<Ablation> ablations;
    std::unique_ptr<GradientPass> pass;
    int steep_filters = 0;
};

TEST_P(FilterGradients, OfATinyNetworkAreThoseWorkedOutOnPaper) {
    // w = (1, -1) over x = (2, 2, 2 - ln 3) gives the logits (0, ln 3), so p = (1/4, 3/4).
    const float last = 2 - std::log(3.0F);
    use(load_model(write_model(scratch, "1 1 1 3",
                               node("Conv", "x w", "c") + node("Flatten", "c", "y") +
                                   floats("w", "1 1 1 2", "1 -1")),
                   {.output = OutputKind::Logits}),
        {2, 2, last});
    const FilterGradient filter = filter_gradient(forward(), 1, 0, 0);
    const auto near = [](double value) { return testing::DoubleNear(value, 1e-6); };
    EXPECT_THAT(filter.loss.value, near(std::log(4.0)));
    EXPECT_THAT(filter.output_gradient,
                testing::Pointwise(testing::FloatNear(1e-6F), {-0.75F, 0.75F}));
    EXPECT_THAT(filter.inputs_met_by(1), testing::ElementsAre(2, last));
    EXPECT_THAT(filter.gradients, testing::ElementsAre(near(0), near(-0.75 * std::log(3.0))));
    EXPECT_EQ(filter.steepest_weight(), 1);
}

TEST_P(FilterGradients, AgreeWithFiniteDifferencesInEveryLayer) {
    for (const std::string name : {"lenet5", "lenet-simard", "lenet-residual"}) {
        const Model loaded = load_model(name);
        use(loaded, load_input(first_sample_for(loaded), loaded).values);
        for (const Node& each : model.graph->nodes) {
            SCOPED_TRACE(name + " " + model.graph->tensors[each.output].name);
            if (!has_filters(each.op)) continue;
            const int channels = model.graph->tensors[each.output].layout().channels;
            for (const int channel : {0, std::min(3, channels - 1), channels - 1})
                expect_finite_differences_agree(each.output, channel);
        }
    }
    EXPECT_GE(steep_filters, 15);
}

TEST_P(FilterGradients, HonourAblationsBeforeAtAndAfterTheLayer) {
    const Model lenet = load_model("lenet5");
    const auto id = [&](const std::string& name) { return lenet.find_layer(name); };
    use(lenet, load_input(first_sample_for(lenet), lenet).values,
        {{id("relu1"), 2, 0.5F},
         {id("conv2"), 0, 2},
         {id("relu2"), 0, 1.5F},
         {id("pool2"), 1, 0},
         {id("flatten"), 12, 0},
         {id("fc5"), 3, 0.5F}});
    for (const std::string layer : {"conv1", "conv2", "fc5"})
        expect_finite_differences_agree(id(layer), layer == "fc5" ? 3 : 0);
    EXPECT_EQ(steep_filters, 3);
    EXPECT_THAT(filter_gradient(forward(), id("conv2"), 1, 3).gradients, testing::Each(0));
}

INSTANTIATE_ON(FilterGradients, DeviceKind::Cpu, DeviceKind::Cuda);

TEST(ClassLosses, StayExactForANetworkThatIsSureAndForOneLogit) {
    Model model;
    const ClassLoss sure = class_loss(model, std::array{60.0F, 0.0F}, 0);
    EXPECT_DOUBLE_EQ(sure.value, std::exp(-60.0));
    EXPECT_DOUBLE_EQ(sure.logits[0].gradient, -std::exp(-60.0));
    EXPECT_DOUBLE_EQ(class_loss(model, std::array{1000.0F, 0.0F}, 1).value, 1000);

    model.card.is_binary = true;
    const ClassLoss wrong = class_loss(model, std::array{std::log(3.0F)}, 0);
    EXPECT_NEAR(wrong.value, std::log(4.0), 1e-6);
    EXPECT_NEAR(wrong.logits[0].gradient, 0.75, 1e-6);
    EXPECT_NEAR(class_loss(model, std::array{std::log(3.0F)}, 1).logits[0].gradient, -0.25, 1e-6);
}

TEST(GradientObstacles, SayWhyThereIsNoChainRuleToShow) {
    const Model lenet = load_model("lenet5");
    EXPECT_FALSE(gradient_obstacle(lenet, lenet.find_layer("pool1")));
    EXPECT_THAT(gradient_obstacle(lenet, lenet.find_layer("flatten")).value(),
                HasSubstr("flatten has no filters"));

    const Scratch scratch;
    const auto obstacle = [&](const std::string& sizes, const std::string& body) {
        return gradient_obstacle(load_model(write_model(scratch, sizes, body)), 1).value_or("");
    };
    EXPECT_THAT(obstacle("1 1 4 4", node("Conv", "x w", "y") + floats("w", "1 1 1 1", "2")),
                HasSubstr("needs a true class"));
    EXPECT_THAT(obstacle("1 2", node("MatMul", "x w", "a") + node("Sign", "a", "b") +
                                    node("MatMul", "b w", "y") + floats("w", "2 2", "1 2 3 4")),
                HasSubstr("No gradient passes b (Sign)"));
}

}  // namespace
}  // namespace convscope::test
