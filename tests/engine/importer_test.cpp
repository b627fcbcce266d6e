#include "engine/model/input.hpp"
#include "engine/run/runner.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

class Importer : public testing::Test {
protected:
    Model load(const std::string& input, const std::string& body, int opset = 13,
               const std::string& card = "") {
        return load_model(write_model(scratch_, input, body, opset, card));
    }

    static Tensor run(const Model& model, const Floats& input) {
        return Runner(make_plan(model.graph, Device::Cpu)).run(input)->read(model.output());
    }

private:
    Scratch scratch_;
};

TEST_F(Importer, BuiltInModelsHaveTheirPublishedSizes) {
    const Model zfnet = load_model("zfnet");
    EXPECT_EQ(zfnet.graph->parameter_count(), 62'357'608);
    for (const auto& [name, shape] : std::map<std::string, Shape>{{"conv1", {1, 96, 110, 110}},
                                                                  {"lcn1", {1, 96, 55, 55}},
                                                                  {"conv2", {1, 256, 26, 26}},
                                                                  {"pool5", {1, 256, 6, 6}},
                                                                  {"prob", {1, 1000}}}) {
        EXPECT_EQ(zfnet.graph->tensors[zfnet.graph->find(name).value()].shape, shape) << name;
    }
    EXPECT_EQ(zfnet.label(281), "tabby");
    EXPECT_EQ(load_model("lenet5").graph->parameter_count(), 61'706);
}

TEST_F(Importer, FoldsConstantsAndLeavesNoTraceOfThem) {
    // w = transpose([[1], [2]] * [[3, 4]]) - [1, 1] = [[2, 5], [3, 7]]
    const Model model = load("1 2", floats("a", "2 1", "1 2") + floats("b", "1 2", "3 4") +
                                        floats("c", "2", "1 1") + node("MatMul", "a b", "ab") +
                                        node("Transpose", "ab", "t") + node("Sub", "t c", "w") +
                                        node("MatMul", "x w", "y"));
    EXPECT_EQ(model.graph->tensor_count(), 2);
    EXPECT_EQ(run(model, {10, 1}).values, (Floats{23, 57}));
}

TEST_F(Importer, ANanWeightShowsEvenWhereItsInputIsZero) {
    const Model model = load("1 2", floats("w", "2 2", "nan 2 3 4") + node("MatMul", "x w", "y"));
    EXPECT_TRUE(close_to(run(model, {0, 1}).values, Floats{kNan, 4}));
}

TEST_F(Importer, CeilModeAddsNoWindowBeyondTheInput) {
    const std::string window = ints_attribute("kernel_shape", "1 1") +
                               ints_attribute("strides", "2 2") +
                               "attribute { name: 'ceil_mode' type: INT i: 1 }";
    EXPECT_EQ(load("1 1 12 12", node("MaxPool", "x", "y", window)).graph->tensors[1].shape,
              (Shape{1, 1, 6, 6}));
}

TEST_F(Importer, SoftmaxWithNoAxisFollowsItsOpset) {
    EXPECT_EQ(run(load("1 2 1 1", node("Softmax", "x", "y"), 11), {3, 3}).values,
              (Floats{0.5, 0.5}));
    EXPECT_EQ(run(load("1 2 1 1", node("Softmax", "x", "y"), 13), {3, 3}).values, (Floats{1, 1}));
}

TEST_F(Importer, ListsEveryUnsupportedOperatorAtOnce) {
    EXPECT_THAT(
        [&] {
            load("1 4", node("Erf", "x", "a") + node("Relu", "a", "b") + node("TopK", "b", "y"));
        },
        refuses_with("model.onnx: unsupported operators: Erf, TopK"));
}

TEST_F(Importer, RefusesInconsistentGraphsNamingTheNode) {
    const auto expect_refusal = [&](const std::string& input, const std::string& body,
                                    const std::string& words) {
        EXPECT_THAT([&] { load(input, body); }, refuses_with(words));
    };
    const std::string conv = node("Conv", "x w", "y");
    expect_refusal("1 3 4 4", floats("w", "1 2 1 1", "1 2") + conv,
                   "Conv 'y': weights of 1x2x1x1 do not fit");
    expect_refusal("1 1 4 4", floats("w", "1 1 2 2", "1 2") + conv,
                   "Conv 'y': the data is truncated");
    expect_refusal("1 1 4 4", conv, "'w' is not available");
    expect_refusal("1 1 4 4", node("Conv", "x x", "y"), "must be a constant");
    expect_refusal("1 1 1 1", floats("w", "1 1 2 2", "1 2 3 4") + conv,
                   "does not fit an input of 1x1x1x1");
    expect_refusal(
        "1 1 4 4",
        floats("w", "1 1 1 1", "1") + node("Conv", "x w", "y", ints_attribute("strides", "0 1")),
        "strides is (0, 1)");
    expect_refusal("1 4", node("Relu", "x", "y") + node("Relu", "x", "y"), "used twice");
    expect_refusal("1 4", node("Relu", "x", "z"), "'y' is not a tensor");
    expect_refusal("1 3 N N", node("Relu", "x", "y"), "axis 2 of the input 'x' has no fixed size");
    expect_refusal("1 99999 99999 99999", node("Relu", "x", "y"), "past the limit");
}

TEST_F(Importer, AModelWithoutACardSaysThatItGuesses) {
    const Model model = load("N 3 4 6", node("Flatten", "x", "f") + node("Softmax", "f", "y"));
    EXPECT_THAT(model.guess_notice(), testing::HasSubstr("guessing"));
    EXPECT_EQ(model.card.output, OutputKind::Probabilities);
    EXPECT_EQ(model.label(3), "class 3");
    EXPECT_EQ(load_input(fixture("grey.png"), model).shape, (Shape{1, 3, 4, 6}));
    EXPECT_EQ(load("1 4", node("Relu", "x", "y")).card.output, OutputKind::Logits);
}

TEST_F(Importer, ReadsFormat1OfTheCardAndNoLaterOne) {
    const std::string relu = node("Relu", "x", "y");
    const Model model =
        load("1 1 1 2", relu, 13,
             R"({"format": 1, "title": "Mine", "output": "scores", "labels": ["a", "b"],
        "preprocessing": {"fit": "crop", "mean": [10], "deviation": [2]}})");
    EXPECT_EQ(std::tuple(model.card.title, model.card.output, model.label(1)),
              std::tuple("Mine", OutputKind::Scores, "b"));
    EXPECT_EQ(preprocess({2, 1, 1, {10, 30}}, model.card.preprocessing, model.input().shape).values,
              (Floats{0, 10}));
    EXPECT_THAT([&] { load("1 2", relu, 13, R"({"format": 2})"); }, refuses_with("format 2"));
    EXPECT_THAT([&] { load("1 2", relu, 13, R"({"format": 1)"); }, refuses_with("card is damaged"));
}

}  // namespace
}  // namespace convscope::test
