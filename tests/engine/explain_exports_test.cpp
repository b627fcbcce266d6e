// Explanations of networks as exporters and quantisers write them. The networks are small enough to
// work out by hand.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <numeric>

#include <fmt/core.h>

#include "engine/io/npz.hpp"
#include "engine/model/input.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/explaining.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

std::string scalar(const std::string& name, double value) {
    return floats(name, "", fmt::format("{}", value));
}

/// A 1x1 convolution. `sizes` is its outputs and inputs.
std::string mix(const std::string& from, const std::string& to, const std::string& sizes = "1 1",
                const std::string& weights = "1") {
    return floats(to + ".w", sizes + " 1 1", weights) + node("Conv", from + " " + to + ".w", to);
}

/// `weights` has a row for each output.
std::string dense(const std::string& from, const std::string& to, const std::string& sizes,
                  const std::string& weights) {
    return floats(to + ".w", sizes, weights) + node("Flatten", from, to + ".flat") +
           node("Gemm", to + ".flat " + to + ".w", to, int_attribute("transB", 1));
}

/// To bytes and back.
std::string rounded(const std::string& from, const std::string& to, double scale, int zero) {
    const std::string grid = fmt::format(" {0}.scale {0}.zero", to);
    return scalar(to + ".scale", scale) +
           fmt::format("initializer {{ name: '{}.zero' data_type: 2 int32_data: {} }} ", to, zero) +
           node("QuantizeLinear", from + grid, to + ".levels") +
           node("DequantizeLinear", to + ".levels" + grid, to);
}

class Exports : public OnDevice {
protected:
    ExplainContext open(const std::string& body, const std::string& input = "1 1 2 2") const {
        return {load_model(write_model(scratch, input, body), {.preset = "0..1"}), GetParam()};
    }

    static ExplainResult ask(ExplainContext& context, const ExplainRequest& request,
                             const Floats& input) {
        return explain(context, request, {context.model().input().shape, input});
    }

    Floats map_of(const std::string& body, const ExplainRequest& request,
                  const Floats& input) const {
        ExplainContext context = open(body);
        return ask(context, request, input).map.values;
    }

    const Scratch scratch;
    const Floats x{0.1F, 0.2F, 0.3F, 0.4F};
    const std::string logits = dense("x", "z", "2 4", "1 2 3 4  5 -6 7 -8");
    const Floats row0{1, 2, 3, 4};
    const Floats row1{5, -6, 7, -8};
};

TEST_P(Exports, TheLogitLiesBeforeWhateverFollowsTheSoftmax) {
    const std::string softmax = node("Softmax", "z", "p");
    const std::string sum = int64s("axis", "1", "1") + node("ReduceSum", "e axis", "sum");
    for (const std::string& ending : {
             softmax + rounded("p", "y", 1.0 / 256, 0),
             softmax + scalar("k", 100) + node("Mul", "k p", "q") + node("Round", "q", "y"),
             softmax + node("Log", "p", "y"),
             softmax + node("LogSoftmax", "p", "y"),
             node("LogSoftmax", "z", "p") + node("Exp", "p", "y"),
             node("Sigmoid", "z", "p") + scalar("k", 0.01) + node("Div", "p k", "y"),
             node("Exp", "z", "e") + sum + node("Div", "e sum", "y"),
             node("Exp", "z", "e") + sum + node("Log", "sum", "l") + node("Sub", "z l", "y"),
             node("Neg", "z", "n") + node("Exp", "n", "e") + scalar("k", 1) +
                 node("Add", "e k", "d") + node("Reciprocal", "d", "y"),
         }) {
        EXPECT_TRUE(close_to(
            map_of(logits + ending, {.method = find_method("gradient"), .class_index = 1}, x),
            row1))
            << ending;
    }
    EXPECT_TRUE(close_to(map_of(logits + softmax + int64s("order", "2", "1 0") +
                                    node("Gather", "p order", "y", int_attribute("axis", 1)),
                                {.method = find_method("gradient"), .class_index = 1}, x),
                         row0));
}

TEST_P(Exports, ALastStepThatIsNoActivationIsPartOfTheScore) {
    const ExplainRequest request{.method = find_method("gradient"), .class_index = 1};
    // z[1] is -1.8.
    const Floats opposite{-5, 6, -7, 8};
    EXPECT_TRUE(close_to(map_of(logits + node("Neg", "z", "y"), request, x), opposite));
    EXPECT_TRUE(close_to(map_of(logits + node("Abs", "z", "y"), request, x), opposite));
    EXPECT_TRUE(close_to(map_of(logits + node("Relu", "z", "y"), request, x), row1));
}

TEST_P(Exports, OneOutputHasTwoClasses) {
    const std::string one = dense("x", "z", "1 4", "1 2 3 4") + node("Sigmoid", "z", "p");
    for (const std::string& ending :
         {node("Identity", "p", "y"), scalar("k", 1) + node("Sub", "k p", "q") +
                                          node("Concat", "q p", "y", int_attribute("axis", 1))}) {
        ExplainContext context = open(one + ending);
        EXPECT_EQ(ask(context, {.method = find_method("gradient"), .class_index = 1}, x).map.values,
                  row0);
        EXPECT_EQ(ask(context, {.method = find_method("gradient"), .class_index = 0}, x).map.values,
                  (Floats{-1, -2, -3, -4}));
        EXPECT_THAT([&] { ask(context, {.method = find_method("gradient"), .class_index = 2}, x); },
                    refuses_with("classes 0 to 1"));
    }
}

TEST_P(Exports, AClassOfASegmentationIsAChannel) {
    ExplainContext context =
        open(mix("x", "z", "3 1", "-1 5 2") + node("Softmax", "z", "y", int_attribute("axis", 1)));
    EXPECT_EQ(ask(context, {.method = find_method("gradient"), .class_index = 2}, x).map.values,
              Floats(4, 2.0F));
    EXPECT_EQ(ask(context, {.method = find_method("gradient")}, x).class_index, 1);
    EXPECT_THAT([&] { ask(context, {.method = find_method("gradient"), .class_index = 3}, x); },
                refuses_with("classes 0 to 2"));
}

TEST_P(Exports, AContrastOfASegmentationCountsOnlyThePaintedRegion) {
    ExplainContext context =
        open(mix("x", "z", "3 1", "-1 5 2") + node("Softmax", "z", "y", int_attribute("axis", 1)),
             "1 1 8 8");
    const Floats input(64, 1.0F);
    ExplainRequest request{.method = find_method("gradient"), .class_index = 2, .versus = 0};
    EXPECT_EQ(ask(context, request, input).map.values, Floats(64, 2.0F - -1.0F));
    request.task.region = {{0, 0, 8, 2}};
    Floats two_rows(64, 0.0F);
    std::fill_n(two_rows.begin(), 16, 2.0F - -1.0F);
    EXPECT_EQ(ask(context, request, input).map.values, two_rows);
}

TEST_P(Exports, AnArgMaxIsExplainedByTheScoresBeforeIt) {
    const std::string winner = node("ArgMax", "z", "y", int_attribute("axis", 1));
    EXPECT_EQ(
        map_of(mix("x", "z", "3 1", "-1 5 2") + winner, {.method = find_method("gradient")}, x),
        Floats(4, 5.0F));
    EXPECT_EQ(map_of(logits + winner, {.method = find_method("gradient")}, x), row0);
}

TEST_P(Exports, NarrowChannelsThatFeedAConvolutionAreNoPicture) {
    ExplainContext context =
        open(mix("x", "c", "1 5", "1 0 0 0 2") + node("Relu", "c", "r") +
                 node("GlobalAveragePool", "r", "g") + dense("g", "y", "2 1", "6 0"),
             "1 5 6 1");
    EXPECT_FALSE(context.model().takes_images());
    Floats input(30);
    std::iota(input.begin(), input.end(), 0.0F);
    const Tensor map = ask(context, {.method = find_method("gradcam")}, input).map;
    EXPECT_EQ(map.shape, (Shape{6, 1}));
    EXPECT_TRUE(close_to(map.values, Floats{48, 51, 54, 57, 60, 63}));
}

TEST_P(Exports, ARectifierIsKnownHoweverItIsWritten) {
    const auto sigmoid = [](double v) { return 1 / (1 + std::exp(-v)); };
    const std::map<std::string, std::function<double(double)>> forms{
        {node("Sigmoid", "c", "s") + node("Mul", "c s", "a"),
         [&](double v) { return v * sigmoid(v); }},
        {scalar("r", std::numbers::sqrt2) + scalar("one", 1) + scalar("half", 0.5) +
             node("Div", "c r", "d") + node("Erf", "d", "e") + node("Add", "e one", "f") +
             node("Mul", "c f", "g") + node("Mul", "g half", "a"),
         [](double v) { return v * (1 + std::erf(v / std::numbers::sqrt2)) / 2; }},
        {scalar("k3", 3) + scalar("k0", 0) + scalar("k6", 6) + node("Add", "c k3", "d") +
             node("Clip", "d k0 k6", "e") + node("Mul", "c e", "f") + node("Div", "f k6", "a"),
         [](double v) { return v * std::clamp(v + 3, 0.0, 6.0) / 6; }},
        {node("Softplus", "c", "s") + node("Tanh", "s", "t") + node("Mul", "c t", "a"),
         [](double v) { return v * std::tanh(std::log1p(std::exp(v))); }},
        {scalar("k", 0.25) + node("PRelu", "c k", "a"),
         [](double v) { return std::max(v, v / 4); }},
        {scalar("k", 0.25) + node("Mul", "c k", "m") + node("Max", "m c", "a"),
         [](double v) { return std::max(v, v / 4); }},
        {scalar("k", -0.25) + node("Relu", "c", "p") + node("Neg", "c", "n") +
             node("Relu", "n", "r") + node("Mul", "r k", "m") + node("Add", "p m", "a"),
         [](double v) { return std::max(v, v / 4); }},
        {scalar("k", 0) + node("Max", "c k", "a"), [](double v) { return std::max(v, 0.0); }},
    };
    for (const auto& [steps, unary_op] : forms) {
        const auto slope = [&unary_op = unary_op](double v) {
            return static_cast<float>((unary_op(v + 1e-4) - unary_op(v - 1e-4)) / 2e-4);
        };
        ExplainContext context =
            open(mix("x", "c") + steps + dense("a", "y", "2 4", "1 -1 2 -2  0 0 0 0"));
        const Floats input{1, 1, -2, -2};
        EXPECT_TRUE(close_to(
            ask(context, {.method = find_method("guided"), .class_index = 0}, input).map.values,
            Floats{slope(1), 0, 2 * slope(-2), 0}, 1e-4F))
            << steps;
        EXPECT_TRUE(close_to(
            ask(context, {.method = find_method("deconv"), .class_index = 0}, input).map.values,
            Floats{1, 0, 2, 0}, 1e-4F))
            << steps;
    }
}

TEST_P(Exports, AHardSigmoidAndAClampOfTheInputAreNoRectifiers) {
    const std::string body = scalar("k3", 3) + scalar("k0", 0) + scalar("k6", 6) +
                             node("Clip", "x k0 k6", "held") + mix("held", "c") +
                             node("Add", "c k3", "d") + node("Clip", "d k0 k6", "a") +
                             dense("a", "y", "2 4", "1 2 3 4  5 -6 7 -8");
    EXPECT_EQ(map_of(body, {.method = find_method("guided"), .class_index = 1}, x), row1);
}

TEST_P(Exports, AQuantisedNetworkGivesTheFloatNetworksMaps) {
    // The second quantiser stands for a ReLU. The third value is past its range, and the last two
    // pixels are on the input's highest and lowest levels.
    const std::string body =
        rounded("x", "q", 1.0 / 255, 0) + floats("w", "1 1 1 1", "-2") + floats("b", "1", "1.5") +
        node("Conv", "q w b", "c") + rounded("c", "a", 0.005, 0) +
        dense("a", "z", "2 4", "1 -2 3 4  0 0 0 0") + rounded("z", "l", 0.01, 128) +
        node("Softmax", "l", "p") + rounded("p", "y", 1.0 / 256, 0);
    const auto by = [&](const ExplainMethod* method) {
        return map_of(body, {.method = method, .class_index = 0}, {0.5F, 0.5F, 0, 1});
    };
    EXPECT_TRUE(close_to(by(find_method("gradient")), Floats{-2, 4, -6, 0}));
    EXPECT_TRUE(close_to(by(find_method("guided")), Floats{-2, 0, -6, 0}));
    EXPECT_TRUE(close_to(by(find_method("deconv")), Floats{-2, 0, -6, -8}));
}

TEST_P(Exports, RoundingDoesNotChooseAPoolsWinner) {
    const std::string body = mix("x", "c") + rounded("c", "a", 0.9, 0) +
                             node("MaxPool", "a", "p", ints_attribute("kernel_shape", "2 2")) +
                             dense("p", "y", "2 1", "1 2");
    EXPECT_TRUE(close_to(map_of(body, {.method = find_method("gradient"), .class_index = 1}, x),
                         Floats{0, 0, 0, 2}));
}

TEST_P(Exports, ADeconvDoesNotDependOnTheSignOfItsUnit) {
    ExplainContext context =
        open(mix("x", "c") + node("Relu", "c", "a") + dense("a", "y", "2 4", "1 2 3 4  5 -6 7 -8"));
    EXPECT_EQ(ask(context, {.method = find_method("deconv"), .class_index = 1}, x).map.values,
              (Floats{5, 0, 7, 0}));
    // The unit is -1.8.
    EXPECT_TRUE(
        close_to(ask(context, {find_method("deconv"), context.model().output(), 1}, x).map.values,
                 Floats{9, 0, 12.6F, 0}));
}

TEST_P(Exports, GradCamWeighsTheLastMapsThatFeedTheOutput) {
    const std::string trunk = mix("x", "c") + node("Relu", "c", "r");
    const std::string pool = node("GlobalAveragePool", "last", "g");
    const std::string head = pool + dense("g", "y", "2 1", "4 0");
    const std::map<std::string, Floats> bodies{
        {mix("r", "b", "1 1", "2") + node("Concat", "r b", "last", int_attribute("axis", 1)) +
             pool + dense("g", "y", "2 2", "4 4 0 0"),
         {0.3F, 0.6F, 0.9F, 1.2F}},
        {mix("r", "b", "1 1", "0") + node("Sigmoid", "b", "s") + node("Mul", "r s", "last") + head,
         {0.05F, 0.1F, 0.15F, 0.2F}},
        {node("Relu", "r", "last") + head + mix("last", "m") + node("Relu", "m", "n") +
             mix("n", "mask") + "output { name: 'y' } output { name: 'mask' } ",
         x},
        {node("Relu", "r", "last") +
             node("MaxPool", "last", "p", ints_attribute("kernel_shape", "1 2")) +
             dense("p", "y", "2 2", "2 2 0 0"),
         x},
    };
    for (const auto& [body, expected] : bodies) {
        ExplainContext context = open(trunk + body);
        const ExplainResult result =
            ask(context, {.method = find_method("gradcam"), .class_index = 0}, x);
        EXPECT_EQ(result.unit.tensor, context.model().find_layer("last")) << body;
        EXPECT_TRUE(close_to(result.map.values, expected)) << body;
    }
}

TEST_P(Exports, WhereNothingSettlesTheAnswerAMethodSaysWhatToName) {
    const std::string trunk = mix("x", "c", "2 1", "1 2") + node("Relu", "c", "r");
    const std::string rows = trunk + int64s("shape", "3", "1 2 4") +
                             node("Reshape", "r shape", "f") +
                             node("Transpose", "f", "t", ints_attribute("perm", "0 2 1")) +
                             floats("w", "2 2", "1 2 3 4");
    const auto refusal = [&](const std::string& body, const ExplainMethod* method,
                             const std::string& words) {
        EXPECT_THAT([&] { map_of(body, {.method = method}, x); }, refuses_with(words));
    };
    refusal(rows + node("MatMul", "t w", "y"), find_method("gradcam"), "with --output");
    refusal(rows + node("MatMul", "t w", "y"), find_method("gradient"), "--layer and --channel");
    refusal(rows + node("MatMul", "t w", "m") +
                dense("m", "y", "2 8", "1 1 1 1 1 1 1 1 2 2 2 2 2 2 2 2"),
            find_method("gradcam"), "tokens");
    refusal(trunk + node("MaxPool", "r", "y", ints_attribute("kernel_shape", "1 2")),
            find_method("gradcam"), "one of its 2 channels with --class");
    refusal(mix("x", "a") + mix("x", "b") + node("GlobalAveragePool", "a", "ga") +
                node("GlobalAveragePool", "b", "gb") + node("Add", "ga gb", "g") +
                dense("g", "y", "2 1", "1 2"),
            find_method("gradcam"), "--layer: a, b");
    refusal(node("Floor", "x", "whole") + dense("whole", "y", "2 4", "1 2 3 4 5 6 7 8"),
            find_method("gradient"), "no gradient passes whole (Floor)");
    refusal(mix("x", "c") + dense("c", "y", "2 4", "-1 -1 -1 -1 -2 -2 -2 -2"),
            find_method("gradcam"), "no place in c speaks for class 0");
}

TEST_P(Exports, MaximizeRaisesTheChannelThatWasNamed) {
    const std::string ones = floats("one", "1", "1") + floats("zero", "1", "0");
    // Each ReLU gives max(0, x - 0.5), and so is off at the start.
    const std::string end =
        scalar("half", 0.5) + node("Sub", "sum half", "s") + node("Relu", "s", "y");
    for (const std::string& body :
         {mix("x", "c", "1 1", "-1") + ones + floats("gain", "1", "-1") +
              node("BatchNormalization", "c gain zero zero one", "sum"),
          mix("x", "c", "1 1", "2") + mix("c", "b", "1 1", "-0.5") + node("Add", "c b", "sum")}) {
        ExplainContext context = open(body + end, "1 1 8 8");
        const Tensor found =
            ask(context, {find_method("maximize"), context.model().output(), 0}, {}).map;
        EXPECT_GT(std::ranges::min(found.values), 0.9) << body;
    }
}

TEST_P(Exports, AnAblationScalesTheSignalAndLeavesTheSlopeBelowIt) {
    ExplainContext context =
        open(mix("x", "c", "2 1", "1 2") + node("Sigmoid", "c", "s") +
             node("GlobalAveragePool", "s", "g") + dense("g", "y", "2 2", "4 4 3 0"));
    const std::vector<Ablation> ablations{{context.model().find_layer("s"), 0, 0.5F},
                                          {context.model().find_layer("c"), 1, 0}};
    const auto by = [&](const ExplainMethod* method) {
        return ask(context, {.method = method, .class_index = 0, .ablations = ablations}, x);
    };
    // y[0] = the sum over the pixels of sigmoid(x) / 2 + sigmoid(0).
    Floats slopes;
    Floats rises;
    Floats evidence;
    for (const float value : x) {
        const float s = 1 / (1 + std::exp(-value));
        slopes.push_back(s * (1 - s) / 2);
        rises.push_back((s - 0.5F) / 2);
        evidence.push_back(s / 2 + 0.5F);
    }
    EXPECT_TRUE(close_to(by(find_method("gradient")).map.values, slopes));
    EXPECT_TRUE(close_to(by(find_method("gradcam")).map.values, evidence));
    EXPECT_TRUE(close_to(by(find_method("integrated")).map.values, rises));
    // With all four pixels covered, y = (3, 0.75).
    EXPECT_TRUE(
        close_to(by(find_method("occlusion")).map.values, Floats(4, 1 / (1 + std::exp(-2.25F)))));
    EXPECT_GT(ask(context, {.method = find_method("gradient"), .class_index = 0}, x).map.values[0],
              0.7);
}

struct SharedCase {
    const char* folder;
    const char* model;
    const ExplainMethod* method;
    int class_index;
    const char* array;
    double slack = 1e-4;
};

// The expected maps are from autograd and Captum.
TEST_P(Exports, TheSharedCasesAgreeInDirectionAndSize) {
    SKIP_IF_ABSENT(outside_case("explain-quantised"));
    for (const SharedCase& one : std::vector<SharedCase>{
             {"explain-after-softmax", "rounded", find_method("gradient"), 2, "map"},
             {"explain-after-softmax", "percent", find_method("gradient"), 2, "map"},
             {"explain-after-softmax", "log", find_method("gradient"), 2, "map"},
             {"explain-quantised", "model", find_method("gradient"), 7, "gradient", 0.03},
             {"explain-quantised", "model", find_method("guided"), 7, "guided", 0.02},
             {"guided-other-activations", "silu", find_method("guided"), 2, "silu"},
             {"guided-other-activations", "prelu", find_method("guided"), 2, "prelu"},
             {"guided-other-activations", "gelu", find_method("guided"), 2, "gelu"},
             {"guided-other-activations", "hardswish", find_method("guided"), 2, "hardswish"},
             {"gradcam-after-concat", "model", find_method("gradcam"), 4, "map"},
             {"gradcam-attention-gate", "model", find_method("gradcam"), 3, "map"},
             {"gradcam-inside-mish", "model", find_method("gradcam"), 2, "map"},
             {"gradcam-second-head", "model", find_method("gradcam"), 4, "map"},
             {"explain-negated-score", "model", find_method("gradient"), 1, "gradient"},
             {"explain-negated-score", "model", find_method("gradcam"), 1, "gradcam"},
             {"deconv-negative-logit", "high", find_method("deconv"), 1, "map"},
             {"deconv-negative-logit", "low", find_method("deconv"), 1, "map"},
             {"narrow-input", "model", find_method("gradcam"), 1, "map"},
             {"segmentation-class", "model", find_method("gradient"), 2, "all_pixels"}}) {
        SCOPED_TRACE(fmt::format("{} {} {}", one.folder, one.model, one.array));
        const Path folder = outside_case(one.folder);
        ExplainContext context(load_model(folder / fmt::format("{}.onnx", one.model)), GetParam());
        const Floats map = explain(context, {.method = one.method, .class_index = one.class_index},
                                   load_input(folder / "input.npy", context.model()))
                               .map.values;
        const Floats expected = read_npz(folder / "expected.npz").at(one.array).tensor.values;
        ASSERT_EQ(map.size(), expected.size());
        EXPECT_NEAR(cosine(map, expected), 1, one.slack);
        EXPECT_NEAR(std::sqrt(dot(map, map) / dot(expected, expected)), 1, one.slack);
    }
}

INSTANTIATE_ON(Exports, DeviceKind::Reference, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
