#include "engine/model/predictions.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::FloatNear;

class Outputs : public testing::Test {
protected:
    Model load(const std::string& input, const std::string& body, const ModelSettings& given = {}) {
        return load_model(write_model(scratch, input, body), given);
    }
    float best(const std::string& body, const Floats& output) {
        return top_predictions(output, load("1 2", body), 1)[0].probability;
    }

    Scratch scratch;
    const float nine = std::log(9.0F);
};

TEST_F(Outputs, SoftmaxIsAppliedExactlyOnce) {
    EXPECT_FLOAT_EQ(best(node("Identity", "x", "y"), {0, nine}), 0.9F);
    EXPECT_FLOAT_EQ(best(node("Softmax", "x", "p") + node("Flatten", "p", "y"), {0.1F, 0.9F}),
                    0.9F);
    EXPECT_FLOAT_EQ(best(node("LogSoftmax", "x", "y"), {std::log(0.1F), std::log(0.9F)}), 0.9F);
    EXPECT_FLOAT_EQ(best(node("Sigmoid", "x", "y"), {0.8F, 0.9F}), 0.9F);
    EXPECT_FLOAT_EQ(
        best(node("Exp", "x", "e") + node("ReduceSum", "e", "s") + node("Div", "e s", "y"),
             {0.1F, 0.9F}),
        0.9F);
    EXPECT_FLOAT_EQ(
        best(floats("k", "1", "100") + node("Softmax", "x", "p") + node("Mul", "p k", "y"),
             {10, 90}),
        90);
}

TEST_F(Outputs, LogitsThatHappenToAddUpToOneStillGetTheirSoftmax) {
    EXPECT_NEAR(best(floats("w", "2 2", "1 0 0 1") + node("MatMul", "x w", "y"), {0.25F, 0.75F}),
                0.62246, 1e-5);
}

TEST_F(Outputs, AnArgMaxIsPredictedFromItsScores) {
    const Model model =
        load("1 2", node("Neg", "x", "z") + node("ArgMax", "z", "y", int_attribute("axis", 1)));
    EXPECT_EQ(model.output(), model.find_layer("z"));
    EXPECT_FLOAT_EQ(confidence_in(Floats{0, nine}, model, 1), 0.9F);
}

TEST_F(Outputs, TiesGoToTheLowerIndex) {
    const Model model = load("1 3", node("Sigmoid", "x", "y"));
    EXPECT_THAT(top_predictions(Floats{1, 2, 1}, model, 5),
                ElementsAre(FieldsAre(1, 2), FieldsAre(0, 1), FieldsAre(2, 1)));
}

TEST_F(Outputs, MultilabelLogitsGetOneSigmoidEach) {
    const ModelSettings multilabel{.output = OutputKind::Multilabel};
    EXPECT_FLOAT_EQ(
        confidence_in(Floats{nine, nine}, load("1 2", node("Neg", "x", "y"), multilabel), 1), 0.9F);
    EXPECT_FLOAT_EQ(
        confidence_in(Floats{0.9F, 0.9F}, load("1 2", node("Sigmoid", "x", "y"), multilabel), 1),
        0.9F);
}

TEST_F(Outputs, ASingleVerdictHasTwoClasses) {
    const auto red_then_blue =
        ElementsAre(FieldsAre(0, FloatNear(0.9F, 1e-6F)), FieldsAre(1, FloatNear(0.1F, 1e-6F)));
    const Model sigmoid =
        load("1 1", node("Sigmoid", "x", "y"), {.labels = Labels{{"red", "blue"}}});
    EXPECT_THAT(top_predictions(Floats{0.1F}, sigmoid, 5), red_then_blue);
    EXPECT_EQ(sigmoid.label(1), "blue");
    const Model logit = load("1 1", node("Neg", "x", "y"),
                             {.output = OutputKind::Logits, .labels = Labels{{"ill"}}});
    EXPECT_THAT(top_predictions(Floats{-nine}, logit, 5), red_then_blue);
    EXPECT_EQ(logit.label(0), "not ill");
    EXPECT_THAT(top_predictions(Floats{41}, load("1 1", node("Neg", "x", "y")), 5),
                ElementsAre(FieldsAre(0, 41)));
}

TEST_F(Outputs, QuantisedLevelsAreReadByTheirScale) {
    const std::string body = floats("scale", "", "0.00390625") + node("Softmax", "x", "p") +
                             node("QuantizeLinear", "p scale", "y");
    EXPECT_FLOAT_EQ(best(body, {64, 192}), 0.75F);
}

TEST_F(Outputs, AnEmbeddingGetsNoSoftmaxUnlessItHasLabels) {
    const std::string pooled =
        node("Relu", "x", "r") + node("GlobalAveragePool", "r", "p") + node("Flatten", "p", "y");
    const std::string gated =
        node("Sigmoid", "x", "s") + node("Mul", "x s", "r") + node("GlobalMaxPool", "r", "y");
    const std::string unit =
        node("GlobalAveragePool", "x", "p") + node("ReduceL2", "p", "n") + node("Div", "p n", "y");
    for (const std::string& body : {pooled, gated, unit}) {
        const Model model = load("1 2 4 4", body);
        EXPECT_FALSE(model.gives_classes()) << body;
        EXPECT_EQ(confidence_in(Floats{0, nine}, model, 1), nine) << body;
    }
    EXPECT_FLOAT_EQ(
        confidence_in(Floats{0, nine}, load("1 2 4 4", pooled, {.labels = Labels{{"a", "b"}}}), 1),
        0.9F);
}

TEST_F(Outputs, AnInnerTensorGivesScoresWhateverWasStoredForTheOutput) {
    EXPECT_EQ(load_model("zfnet", {.output_name = "relu7"}).card.output, OutputKind::Scores);
    EXPECT_EQ(load_model("zfnet", {.output_name = "relu7", .output = OutputKind::Probabilities})
                  .card.output,
              OutputKind::Scores);
}

TEST_F(Outputs, NanRanksLast) {
    const Model model = load("1 3", node("Neg", "x", "y"), {.output = OutputKind::Scores});
    EXPECT_EQ(top_predictions(Floats{kNan, -5, 1}, model, 3).back().index, 0);
}

TEST_F(Outputs, NanAndInfiniteLogitsAreFaults) {
    const Model model = load("1 2", node("Neg", "x", "y"));
    EXPECT_TRUE(output_fault(Floats{1, kNan}, model));
    EXPECT_TRUE(output_fault(Floats{1, kInfinity}, model));
    EXPECT_FALSE(output_fault(Floats{1, -kInfinity}, model));
}

}  // namespace
}  // namespace convscope::test
