// Operators in the forms that exporters, optimisers and quantisers write. Expected values are
// worked out by hand, or are ONNX Runtime's from the cases.
#include "engine/verify/verify.hpp"
#include "tests/support/onnx_runs.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

constexpr const char* kMicrosoft = "domain: 'com.microsoft' ";
constexpr int kUint8 = 2;
constexpr int kInt8 = 3;
constexpr int kUint16 = 4;
constexpr int kInt16 = 5;
constexpr int kInt32 = 6;
constexpr int kInt64 = 7;
constexpr int kBool = 9;
constexpr int kHalf = 10;

std::string cast(const std::string& from, const std::string& to, int type) {
    return node("Cast", from, to, int_attribute("to", type));
}

auto near(const Floats& values) {
    return Pointwise(FloatNear(1e-4F), values);
}

using Operators = OnnxRuns;

TEST_P(Operators, ArgMaxAndArgMinBreakTiesAsTold) {
    const auto places = [&](const std::string& type, int last) {
        const std::string how = int_attribute("axis", 1) + int_attribute("select_last_index", last);
        return run("1 4 2", node(type, "x", "y", how), {7, -kInfinity, 1, 3, 7, 3, 1, -kInfinity});
    };
    EXPECT_THAT(places("ArgMax", 0), ElementsAre(0, 1));
    EXPECT_THAT(places("ArgMax", 1), ElementsAre(2, 2));
    EXPECT_THAT(places("ArgMin", 0), ElementsAre(1, 0));
    EXPECT_THAT(places("ArgMin", 1), ElementsAre(3, 3));
    EXPECT_TRUE(close_to(run("3", node("ArgMax", "x", "y"), {1, kNan, 2}), Floats{kNan}));
}

TEST_P(Operators, ACastToANarrowIntegerDropsTheHighBits) {
    const Floats input{-627, 200.7F, 40'000, -1};
    const std::string stored = floats("k", "4", "-627 200.7 40000 -1") + cast("k", "whole", kInt32);
    for (const auto& [type, expected] :
         std::map<int, Floats>{{kUint8, {141, 200, 64, 255}},
                               {kInt8, {-115, -56, 64, -1}},
                               {kUint16, {64'909, 200, 40'000, 65'535}},
                               {kInt16, {-627, 200, -25'536, -1}}}) {
        const std::string narrow = cast("whole", "y", type);
        EXPECT_EQ(run("4", cast("x", "whole", kInt32) + narrow, input), expected) << type;
        EXPECT_EQ(run("4", stored + narrow, input), expected) << type;
    }
    EXPECT_THAT(run("1", int64s("k", "1", "4294967299") + cast("k", "y", kInt32), {0}),
                ElementsAre(3));
    EXPECT_THAT(run("1", cast("x", "a", kInt64) + cast("a", "y", kInt32), {3e9F}),
                ElementsAre(-1'294'967'296.0F));
}

TEST_P(Operators, ACastToHalfRounds) {
    EXPECT_THAT(run("6", cast("x", "y", kHalf), {2049, 2051, 0.1F, -70'000, 65'519, 4e-8F}),
                ElementsAre(2048, 2052, 0.0999755859375F, -kInfinity, 65'504, 0x1p-24F));
}

TEST_P(Operators, CastLikeCastsAsCastDoes) {
    const auto like = [&](int type) {
        return run("3", small_integers("k", type, "", "1") + node("CastLike", "x k", "y"),
                   {300, 0, -0.5F});
    };
    EXPECT_THAT(like(kBool), ElementsAre(1, 0, 1));
    EXPECT_THAT(like(kUint8), ElementsAre(44, 0, 0));
    EXPECT_THAT(
        run("2",
            int64s("k", "", "1") + node("Equal", "k k", "truth") + node("CastLike", "x truth", "y"),
            {5, 0}),
        ElementsAre(1, 0));
}

TEST_P(Operators, ArithmeticOnSmallIntegerConstantsWrapsAndTruncates) {
    const std::string bytes =
        small_integers("a", kUint8, "2", "200 7") + small_integers("b", kUint8, "2", "100 2");
    EXPECT_THAT(run("1", bytes + node("Add", "a b", "y"), {0}), ElementsAre(44, 9));
    EXPECT_THAT(run("1", bytes + node("Div", "a b", "y"), {0}), ElementsAre(2, 3));
}

TEST_P(Operators, AZeroPointKeepsItsTypeThroughOtherOperators) {
    const std::string quantise =
        floats("scale", "", "0.5") + node("QuantizeLinear", "x scale zero", "y");
    for (const std::string& zero :
         {int64s("k", "", "-3") + cast("k", "zero", kInt8),
          small_integers("k", kInt8, "1", "-3") + node("Squeeze", "k", "zero")}) {
        EXPECT_THAT(run("3", zero + quantise, {-100, 1, 100}), ElementsAre(-128, -1, 127));
    }
}

TEST_P(Operators, LevelsKnowTheirScaleUntilTheyAreChanged) {
    const Graph graph = load(
        "1 1 2 2", floats("scale", "", "0.5") + small_integers("zero", kUint8, "", "3") +
                       node("QuantizeLinear", "x scale zero", "levels") +
                       node("Transpose", "levels", "turned") + node("Flatten", "turned", "flat") +
                       node("DequantizeLinear", "flat scale zero", "y"));
    const auto grid = [&](const char* name) {
        return graph.tensors[graph.find(name).value()].quantisation;
    };
    EXPECT_EQ(grid("levels"), (Quantisation{0.5, 3}));
    EXPECT_EQ(grid("flat"), (Quantisation{0.5, 3}));
    EXPECT_EQ(grid("x"), std::nullopt);
    EXPECT_EQ(grid("y"), std::nullopt);
}

TEST_P(Operators, QLinearSoftmaxAndLeakyRelu) {
    const auto levels = [&](const std::string& type, const std::string& attributes,
                            const Floats& input) {
        return run("1 2",
                   floats("one", "", "1") + floats("fine", "", "0.01") +
                       small_integers("zero", kInt8, "", "0") +
                       node("QuantizeLinear", "x one zero", "q") +
                       node(type, "q one zero fine zero", "y", kMicrosoft + attributes),
                   input);
    };
    // The softmax of (1, 0) is (0.731, 0.269).
    EXPECT_THAT(levels("QLinearSoftmax", int_attribute("opset", 13), {1, 0}), ElementsAre(73, 27));
    EXPECT_THAT(levels("QLinearLeakyRelu", float_attribute("alpha", 0.25F), {1, -2}),
                ElementsAre(100, -50));
}

TEST_P(Operators, AFusedConvAddsItsSkipBeforeItsActivation) {
    const auto fused = [&](const std::string& type, const std::string& settings) {
        const std::string how = kMicrosoft + text_attribute("activation", type) +
                                floats_attribute("activation_params", settings);
        // The sums are 3x + 1.
        return run("1 1 1 2",
                   floats("w", "1 1 1 1", "2") + floats("b", "1", "1") +
                       node("FusedConv", "x w b x", "y", how),
                   {-1, 3});
    };
    EXPECT_THAT(fused("Relu", ""), ElementsAre(0, 10));
    EXPECT_THAT(fused("Clip", "0 6"), ElementsAre(0, 6));
    EXPECT_THAT(fused("LeakyRelu", "0.25"), ElementsAre(-0.5, 10));
    EXPECT_THAT(fused("HardSigmoid", "0.125 0.5"), ElementsAre(0.25, 1));
    EXPECT_THAT(fused("Tanh", ""), near({-0.96403F, 1}));
    EXPECT_THAT([&] { fused("Clip", "0"); }, refuses_with("too few activation_params"));
}

TEST_P(Operators, FusedProductsAndGelus) {
    const std::string weights = floats("w", "2 2", "1 2 3 -4");
    const std::string leaky = text_attribute("activation", "LeakyRelu") +
                              float_attribute("activation_alpha", 0.25F) +
                              float_attribute("alpha", 2);
    EXPECT_THAT(run("1 2", weights + node("FusedGemm", "x w", "y", kMicrosoft + leaky), {1, 1}),
                ElementsAre(8, -1));
    const std::string turned = int_attribute("transB", 1) + float_attribute("alpha", 2);
    EXPECT_THAT(run("1 2", weights + node("FusedMatMul", "x w", "y", kMicrosoft + turned), {1, 1}),
                ElementsAre(6, -2));
    EXPECT_THAT(run("1 1", floats("b", "1", "1") + node("BiasGelu", "x b", "y", kMicrosoft), {0}),
                near({0.84134F}));
    EXPECT_THAT(run("1 1", node("QuickGelu", "x", "y", kMicrosoft), {1}), near({0.84580F}));
}

TEST_P(Operators, WeightsBlockedForOneProcessorAreRefusedWithTheWayOut) {
    EXPECT_THAT(
        [&] { load("1 8 2 2", node("ReorderInput", "x", "y", "domain: 'com.microsoft.nchwc'")); },
        refuses_with("ORT_ENABLE_EXTENDED"));
}

TEST_P(Operators, TheOperatorsOfOlderConverters) {
    const std::string two_one = float_attribute("alpha", 2) + float_attribute("beta", 1);
    const std::string scaler = float_attribute("scale", 2) + floats_attribute("bias", "10 20");
    EXPECT_THAT(run("1 2 1 1", node("ImageScaler", "x", "y", scaler), {1, 2}), ElementsAre(12, 24));
    EXPECT_THAT(run("1", node("Affine", "x", "y", two_one), {3}), ElementsAre(7));
    EXPECT_THAT(run("1", node("Scale", "x", "y", float_attribute("scale", 2)), {3}),
                ElementsAre(6));
    EXPECT_THAT(run("1", node("ScaledTanh", "x", "y", two_one), {1}), near({1.52319F}));
    EXPECT_THAT(run("1", node("ParametricSoftplus", "x", "y", two_one), {0}), near({1.38629F}));
    EXPECT_THAT(run("1 1 2 3", node("Crop", "x", "y", ints_attribute("border", "1 0 0 1")),
                    {1, 2, 3, 4, 5, 6}),
                ElementsAre(2, 3));
    EXPECT_THAT(
        run("1 2 1 1",
            node("MeanVarianceNormalization", "x", "y", int_attribute("across_channels", 1)),
            {1, 5}, 8),
        near({-1, 1}));
}

TEST_P(Operators, NormsTakeComputedStatisticsAndGains) {
    const std::string mean = node("ReduceMean", "x", "mean",
                                  ints_attribute("axes", "0 2") + int_attribute("keepdims", 0));
    const std::string stored =
        floats("gain", "2", "1 2") + floats("bias", "2", "0 10") + floats("variance", "2", "1 4");
    const std::string exact = float_attribute("epsilon", 0);
    const Floats input{1, 3, 0, 8};
    EXPECT_THAT(
        run("1 2 2",
            mean + stored + node("BatchNormalization", "x gain bias mean variance", "y", exact),
            input),
        near({-1, 1, 6, 14}));
    EXPECT_THAT(
        run("1 2 2", mean + stored + node("InstanceNormalization", "x mean bias", "y", exact),
            input),
        near({-2, 2, 6, 14}));
}

TEST_P(Operators, BatchNormWithFurtherOutputsIsInTrainingMode) {
    const std::string body =
        floats("k", "1", "1") + node("BatchNormalization", "x k k k k", "y",
                                     "output: 'a' output: 'b' output: 'c' output: 'd'");
    EXPECT_THAT([&] { load("1 1 2", body, 12); }, refuses_with("in training mode"));
}

TEST_P(Operators, ALayerNormsGainAndBiasAreBroadcast) {
    const auto norm = [&](const std::string& gain_sizes, const std::string& bias_sizes) {
        return run(
            "1 2 2",
            floats("gain", gain_sizes, "2 3") + floats("bias", bias_sizes, "10 20") +
                node("LayerNormalization", "x gain bias", "y", float_attribute("epsilon", 0)),
            {0, 2, 1, 5}, 17);
    };
    EXPECT_THAT(norm("1 1 2", "2"), near({8, 23, 8, 23}));
    EXPECT_THAT(norm("2 1", "2"), near({8, 22, 7, 23}));
    EXPECT_THAT(norm("2", "2 1"), near({8, 13, 18, 23}));
}

TEST_P(Operators, AlignedCornersMeetWhateverTheScale) {
    const auto resized = [&](const std::string& scale, const std::string& producer = "") {
        const std::string how = text_attribute("mode", "linear") +
                                text_attribute("coordinate_transformation_mode", "align_corners");
        return run("5",
                   "} producer_name: '" + producer + "' graph { " + floats("roi", "0", "") +
                       floats("scales", "1", scale) + node("Resize", "x roi scales", "y", how),
                   {0, 3, 6, 9, 12});
    };
    EXPECT_THAT(resized("1.5"), near({0, 2, 4, 6, 8, 10, 12}));
    EXPECT_THAT(resized("0.7", "pytorch"), near({0, 6, 12}));
    // ONNX's reference: output j lies at 4j / (3.5 - 1).
    EXPECT_THAT(resized("0.7"), near({0, 4.8F, 9.6F}));
}

TEST_P(Operators, AResizeThatKeepsTheShapeCopies) {
    const std::string body = floats("roi", "0", "") + floats("scales", "1", "1.2") +
                             node("Resize", "x roi scales", "y", text_attribute("mode", "linear"));
    EXPECT_THAT(run("3", body, {0, 6, 12}), ElementsAre(0, 6, 12));
}

TEST_P(Operators, ResizedLevelsAreTruncatedAndKeepTheirScale) {
    const Graph graph =
        load("2", floats("roi", "0", "") + floats("scales", "1", "2") + floats("step", "", "0.5") +
                      small_integers("zero", kInt8, "", "0") +
                      node("QuantizeLinear", "x step zero", "q") +
                      node("Resize", "q roi scales", "y", text_attribute("mode", "linear")));
    // The blends of the levels -7 and 6 are -3.75 and 2.75.
    EXPECT_THAT(run(graph, {-3.5, 3}), ElementsAre(-7, -3, 2, 6));
    EXPECT_EQ(graph.tensors.back().quantisation, (Quantisation{0.5, 0}));
}

TEST_P(Operators, NegativePadsCropBeforeTheBorderIsMade) {
    const auto padded = [&](const std::string& mode, const std::string& pads) {
        return run(
            "4",
            int64s("pads", "2", pads) + node("Pad", "x pads", "y", text_attribute("mode", mode)),
            {1, 2, 3, 4}, 19);
    };
    EXPECT_THAT(padded("wrap", "-1 2"), ElementsAre(2, 3, 4, 2, 3));
    EXPECT_THAT(padded("wrap", "1 -1"), ElementsAre(3, 1, 2, 3));
    EXPECT_THAT(padded("constant", "-2 1"), ElementsAre(3, 4, 0));
}

TEST_P(Operators, SparseWeightsAreReadAsDense) {
    const auto product = [&](const std::string& indices) {
        return run("1 2",
                   "sparse_initializer { dims: 2 dims: 2 "
                   "values { name: 'w' data_type: 1 dims: 2 float_data: [5, 7] } "
                   "indices { data_type: 7 " +
                       indices + " } } " + node("MatMul", "x w", "y"),
                   {1, 10});
    };
    EXPECT_THAT(product("dims: 2 int64_data: [1, 2]"), ElementsAre(70, 5));
    EXPECT_THAT(product("dims: [2, 2] int64_data: [0, 1, 1, 0]"), ElementsAre(70, 5));
    EXPECT_THAT([&] { product("dims: 2 int64_data: [1, 4]"); }, refuses_with("has no place 4"));
}

TEST_P(Operators, TheCasesMatchTheirReferences) {
    for (const char* name :
         {"op-fused-conv", "op-qlinear-softmax", "op-layer-norm-as-batch-norm", "op-argmax",
          "op-image-scaler", "quantised-unfolded", "resize-align-corners",
          "function-default-attribute", "function-overload", "cast-narrow-integer",
          "cast-like-bool", "layer-norm-gain-axis", "if-names-reused", "if-shadowed-weight",
          "sparse-initialiser", "pad-wrap-negative"}) {
        const Path folder = outside_case(name);
        SKIP_IF_ABSENT(folder);
        const Verdict verdict =
            verify({folder / "model.onnx", folder / "expected.npz", {}, GetParam()});
        EXPECT_EQ(verdict.first_failure(), nullptr) << name << verdict.first_failure()->failure;
    }
}

INSTANTIATE_ON(Operators, DeviceKind::Reference, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
