#include "engine/model/input.hpp"
#include "engine/runtime/runner.hpp"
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
        return Runner(make_plan(model.graph, DeviceKind::Cpu)).run(input)->read(model.output());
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
    const std::string body = node("Conv", "x x", "a") + node("Det", "a", "b") +
                             node("Relu", "b", "c") + node("LSTM", "c c", "d") +
                             node("Unique", "d", "y");
    EXPECT_THAT([&] { load("1 1 4 4", body); },
                refuses_with("model.onnx: unsupported operators: Conv with computed weights, "
                             "Det, LSTM, Unique"));
}

TEST_F(Importer, NodesMayComeInAnyOrderButNotInACircle) {
    EXPECT_EQ(run(load("1 2", node("Relu", "a", "y") + node("Neg", "x", "a")), {1, -2}).values,
              (Floats{0, 2}));
    EXPECT_THAT([&] { load("1 2", node("Add", "x y", "a") + node("Neg", "a", "y")); },
                refuses_with("in a circle"));
}

TEST_F(Importer, LrnFollowsAlexNetsFormula) {
    const Model model =
        load("1 5 1 1", node("LRN", "x", "y",
                             int_attribute("size", 5) + float_attribute("alpha", 5e-4F) +
                                 float_attribute("beta", 0.75F) + float_attribute("bias", 2)));
    EXPECT_NEAR(run(model, Floats(5, 100.0F)).values[2], 23.237, 1e-3);
}

TEST_F(Importer, GroupsSeeOnlyTheirOwnChannels) {
    const Model two = load("1 4 1 1", filled("w", "6 2 1 1", 12, 1) +
                                          node("Conv", "x w", "y", int_attribute("group", 2)));
    EXPECT_EQ(run(two, {1, 2, 10, 20}).values, (Floats{3, 3, 3, 30, 30, 30}));
    const Model eight = load("1 8 1 1", filled("w", "64 1 1 1", 64, 2) +
                                            node("Conv", "x w", "y", int_attribute("group", 8)));
    const Floats output = run(eight, {0, 1, 2, 3, 4, 5, 6, 7}).values;
    for (int channel = 0; channel < 64; ++channel) EXPECT_EQ(output[channel], 2 * (channel / 8));
}

TEST_F(Importer, ShapeArithmeticStaysExactBeyondWhatAFloatHolds) {
    // (2^40 + 3) - 2^40 = 3, and the shape is [3, -1].
    const Model model =
        load("1 6", int64s("big", "2", "1099511627779 1099511627775") +
                        int64s("base", "", "1099511627776") +
                        node("Concat", "big", "same", int_attribute("axis", 0)) +
                        node("Sub", "same base", "shape") + node("Reshape", "x shape", "y"));
    EXPECT_EQ(model.graph->tensors[model.output()].shape, (Shape{3, 2}));
}

TEST_F(Importer, AnIfOnAShapeTakesItsBranchAtLoad) {
    const auto branch = [](const std::string& name, const std::string& type) {
        return "attribute { name: '" + name + "' type: GRAPH g { " + node(type, "x", name) +
               " output { name: '" + name + "' } } } ";
    };
    const Model model = load(
        "1 2",
        int64s("two", "", "2") + node("Size", "x", "size") + node("Equal", "size two", "test") +
            node("If", "test", "y", branch("then_branch", "Neg") + branch("else_branch", "TopK")));
    EXPECT_EQ(run(model, {1, -2}).values, (Floats{-1, 2}));
}

TEST_F(Importer, TheModelsOwnFunctionsAreInlinedWithTheCallersAttributes) {
    // The body ends the graph, so that a function can follow, and then reopens it.
    const std::string function =
        "} functions { domain: 'mine' name: 'Twice' input: 'a' output: 'b' attribute: 'slope' " +
        node("LeakyRelu", "a", "h",
             "attribute { name: 'alpha' type: FLOAT ref_attr_name: 'slope' }") +
        node("Add", "h h", "b") + "} graph { ";
    const Model model = load(
        "1 2", node("Twice", "x", "m", "domain: 'mine' " + float_attribute("slope", 0.25F)) +
                   node("Twice", "m", "y", "domain: 'mine' " + float_attribute("slope", 0.5F)) +
                   function);
    EXPECT_EQ(run(model, {1, -8}).values, (Floats{4, -4}));
}

TEST_F(Importer, ChannelsLastTensorsShowAsMapsAndKeepTheirShapes) {
    const Model model = load("N 6 5 3",
                             filled("w", "64 3 1 1", 192, 1) +
                                 node("Transpose", "x", "a", ints_attribute("perm", "0 3 1 2")) +
                                 node("Conv", "a w", "b") +
                                 node("Transpose", "b", "c", ints_attribute("perm", "0 2 3 1")) +
                                 node("Relu", "c", "y"),
                             13, R"({"preprocessing": {"preset": "-1..1"}})");
    EXPECT_EQ(model.input().layout(), (MapLayout{3, 6, 5}));
    EXPECT_EQ(model.graph->tensors[model.output()].layout(), (MapLayout{64, 6, 5}));
    const auto run = Runner(make_plan(model.graph, DeviceKind::Cpu))
                         .run(load_input(fixture("photo.png"), model).values);
    const Tensor input = model.input().in_model_order(run->read(Graph::kInput));
    const Tensor output =
        model.graph->tensors[model.output()].in_model_order(run->read(model.output()));
    EXPECT_EQ(input.shape, (Shape{1, 6, 5, 3}));
    EXPECT_EQ(output.shape, (Shape{1, 6, 5, 64}));
    for (int pixel = 0; pixel < 30; ++pixel) {
        const float* rgb = &input.values[3 * pixel];
        EXPECT_NEAR(output.values[64 * pixel + 9], std::max(rgb[0] + rgb[1] + rgb[2], 0.0F), 1e-5);
    }
}

TEST_F(Importer, LongRowsAreFoldedIntoMaps) {
    EXPECT_EQ(load("1 2 17328", node("Relu", "x", "y")).input().layout(), (MapLayout{2, 114, 152}));
    EXPECT_EQ(load("1 2 1009", node("Relu", "x", "y")).input().layout(), (MapLayout{2018, 1, 1}));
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

    expect_refusal("1 1 1 1", floats("w", "1 1 2 2", "1 2 3 4") + conv,
                   "does not fit an input of 1x1x1x1");
    expect_refusal(
        "1 1 4 4",
        floats("w", "1 1 1 1", "1") + node("Conv", "x w", "y", ints_attribute("strides", "0 1")),
        "strides is (0, 1)");
    expect_refusal("1 4", node("Relu", "x", "y") + node("Relu", "x", "y"), "used twice");
    expect_refusal("1 4", node("Relu", "x", "z"), "'y' is not a tensor");
    expect_refusal("1 N", node("Relu", "x", "y"), "axis 1 of the input 'x' has no fixed size");
    expect_refusal("1 99999 99999 99999", node("Relu", "x", "y"), "past the limit");
}

TEST_F(Importer, OutlivesWhatTheFuzzerFound) {
    // A constant's name, given again by an operator that is left out.
    const std::string twice = floats("k", "1", "1") + node("Identity", "k", "c") +
                              node("Unknown", "x", "c") + node("Unknown", "c", "y");
    EXPECT_THAT([&] { load("1 4", twice); }, refuses_with("'c' is empty or used twice"));

    const std::string far = floats("roi", "4", "0 nan 1 1") + floats("scales", "2", "1 2") +
                            node("Resize", "x roi scales", "y",
                                 R"(attribute { name: "coordinate_transformation_mode" type: STRING
                                                s: "tf_crop_and_resize" })");
    EXPECT_THAT([&] { load("1 4", far); }, refuses_with("it reads from the place"));

    const std::string nothing = floats("empty", "2 0", "") + int64s("axes", "1", "1") +
                                node("ReduceSum", "empty axes", "sums") +
                                node("Reshape", "sums row", "zeros") + int64s("row", "2", "1 2");
    EXPECT_EQ(run(load("1 2", nothing + node("Add", "x zeros", "y")), {3, 4}).values,
              (Floats{3, 4}));
}

TEST_F(Importer, ReadsFormat1OfTheCardAndRefusesAFutureOne) {
    const std::string relu = node("Relu", "x", "y");
    const Model model =
        load("1 1 1 2", node("Flatten", "x", "y"), 13,
             R"({"format": 1, "title": "Mine", "output": "scores", "labels": ["a", "b"],
        "preprocessing": {"fit": "crop", "mean": [10], "deviation": [2]}})");
    EXPECT_EQ(std::tuple(model.card.title, model.card.output, model.label(1)),
              std::tuple("Mine", OutputKind::Scores, "b"));
    EXPECT_EQ(preprocess({2, 1, 1, {10, 30}}, model.card.preprocessing, model.input().shape).values,
              (Floats{0, 10}));
    EXPECT_THAT([&] { load("1 2", relu, 13, R"({"format": 5})"); }, refuses_with("format 5"));
    EXPECT_THAT([&] { load("1 2", relu, 13, R"({"format": 1)"); }, refuses_with("card is damaged"));
}

}  // namespace
}  // namespace convscope::test
