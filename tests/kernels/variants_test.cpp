// Every variant of every operator, on every device, against the double-precision reference.
#include <tuple>
#include <utility>

#include "kernels/registry.hpp"
#include "tests/kernels/guarded_buffer.hpp"
#include "tests/support/devices.hpp"

namespace convscope::test {
namespace {

using namespace kernels;

struct Case {
    std::string name;
    Problem problem;
};

Axis window(int input, int kernel, int stride = 1, int pad = 0, int dilation = 1) {
    const int output = (input + 2 * pad - (kernel - 1) * dilation - 1) / stride + 1;
    return {input, output, kernel, stride, pad, dilation};
}

ConvProblem conv(int batch, int inputs, int outputs, Axis axis, int groups = 1) {
    return {batch, inputs, outputs, groups, axis, axis};
}

template <class TypedProblem>
TypedProblem in_half(TypedProblem problem) {
    problem.precision = Precision::Half;
    return problem;
}

std::vector<Case> cases() {
    const Axis rounded_up{110, 55, 3, 2};
    return {
        {"ConvZfnet1", conv(1, 3, 96, window(224, 7, 2, 1))},
        {"ConvZfnet3", conv(1, 256, 384, window(13, 3, 1, 1))},
        {"ConvLenet1", conv(3, 1, 6, window(28, 5, 1, 2))},
        {"ConvOneValue", conv(1, 1, 1, window(1, 1))},
        {"ConvPointwise", conv(2, 130, 65, window(9, 1))},
        {"ConvKernelWiderThanInput", conv(1, 5, 7, window(2, 5, 1, 2))},
        {"ConvPaddingWiderThanKernel", conv(1, 2, 3, window(4, 2, 3, 5))},
        {"ConvOblong", ConvProblem{2, 7, 9, 1, window(17, 3, 2, 1), window(11, 5, 3, 0)}},
        {"ConvPaddedAfterOnly", conv(1, 4, 8, {10, 5, 3, 2, 0})},
        {"ConvDilated", conv(1, 6, 12, window(19, 3, 1, 2, 3))},
        {"ConvGrouped", conv(2, 4, 6, window(8, 3, 1, 1), 2)},
        {"ConvGroupedDeep", conv(1, 96, 136, window(7, 3, 1, 1), 2)},
        {"ConvDepthwise", conv(1, 8, 64, window(12, 3, 2, 1), 8)},
        {"ConvSeveralBands", conv(1, 40, 5, window(100, 3, 1, 1))},
        {"DenseOneValue", DenseProblem{1, 1, 1}},
        {"DenseLenet", DenseProblem{1, 400, 120}},
        {"DenseOdd", DenseProblem{2, 777, 131}},
        {"DenseWide", DenseProblem{1, 4096, 1000}},
        {"DenseBatch", DenseProblem{70, 300, 68}},
        {"PoolZfnet1", MaxPoolProblem{8, rounded_up, rounded_up}},
        {"PoolLenet", MaxPoolProblem{18, window(28, 2, 2), window(28, 2, 2)}},
        {"PoolPadded", MaxPoolProblem{3, window(7, 3, 1, 1), window(9, 3, 3, 1)}},
        {"PoolOblongDilated", MaxPoolProblem{2, window(13, 2, 1, 0, 2), window(10, 4, 2, 1)}},
        {"LcnZfnet1", LcnProblem{12, 55, 55}},
        {"LcnOblong", LcnProblem{3, 6, 17}},
        {"LcnOneValue", LcnProblem{2, 1, 1}},
        {"ReluShort", ReluProblem{3}},
        {"ReluOfDeconv", ReluProblem{99, Gate::Positive}},
        {"ReluOfGuided", ReluProblem{99, Gate::ActiveAndPositive}},
        {"ReluLong", ReluProblem{50'001}},
        {"ConvDeep", conv(1, 512, 40, window(7, 3, 1, 1))},
        {"HalfConvFewChannels", in_half(conv(2, 3, 70, window(200, 3, 2, 1)))},
        {"HalfConvFewChannelsDilated", in_half(conv(1, 4, 33, window(40, 3, 1, 2, 2)))},
        {"HalfConvOddChannels",
         in_half(ConvProblem{3, 21, 50, 1, window(17, 3, 2, 1), window(31, 4, 3, 2)})},
        {"HalfConvDeep", in_half(conv(1, 256, 96, window(13, 3, 1, 1)))},
        {"HalfDenseWide", in_half(DenseProblem{2, 1100, 1001})},
        {"HalfDenseBatch", in_half(DenseProblem{70, 1000, 68})},
        {"HalfConvInRuns", in_half(conv(2, 128, 136, window(9, 3, 1, 1)))},
        {"HalfConvPaddingWiderThanKernel", in_half(conv(2, 24, 40, window(20, 2, 3, 5)))},
        {"HalfConvThinGroups", in_half(conv(2, 128, 128, window(9, 3, 2, 1), 32))},
        {"HalfConvOddGroups", in_half(conv(1, 84, 140, window(9, 3, 1, 1), 7))},
        {"HalfConvDepthwise", in_half(conv(2, 20, 20, window(9, 5, 2, 2), 20))},
        {"ConvOnePixel", conv(2, 1700, 30, window(1, 1))},
        {"ConvOnePixelBatch", conv(70, 6, 100, window(1, 1))},
        {"ConvWideGroups", conv(1, 120, 150, window(9, 1), 3)},
        {"ConvDepthwiseByOctets",
         ConvProblem{2, 21, 21, 21, window(5, 7, 1, 3), window(11, 7, 1, 2)}},
        {"ConvOfWholeTiles", conv(2, 32, 48, window(16, 3, 1, 1))},
        {"ConvOfCutTiles", ConvProblem{1, 37, 35, 1, window(29, 3, 1, 0), window(44, 3, 1, 2)}},
        {"PoolByOctets", MaxPoolProblem{54, window(9, 3, 2, 1), {8, 4, 3, 2}, {}, 27}},
        {"LogSoftmax", SoftmaxProblem{2, 40, 3, true}},
        {"ConvDepthwiseWide", conv(2, 6, 6, window(13, 5, 2, 2), 6)},
        {"ConvDepthwiseDilated",
         ConvProblem{1, 3, 3, 3, window(9, 3, 1, 2, 2), window(14, 3, 3, 1, 2)}},
        {"ConvDepthwiseInBands", conv(1, 2, 4, window(190, 3, 1, 1), 2)},
        {"ConvDepthwiseInStridedBands",
         ConvProblem{2, 2, 2, 2, window(151, 5, 2, 3, 3), window(500, 3, 1, 1)}},
        {"ConvDepthwise3x3", conv(2, 5, 5, window(9, 3, 1, 1), 5)},
        {"ConvDepthwise7x7", ConvProblem{1, 6, 6, 6, window(5, 7, 1, 3), window(11, 7, 1, 2)}},
        {"ConvThinGroups", ConvProblem{2, 15, 24, 3, window(9, 3, 2, 1), window(12, 3, 1, 2, 2)}},
        {"ScaleByFours", ScaleProblem{{3, 5, 12}}},
        {"PermuteWholeRows", PermuteProblem{{3, {5, 7, 12}, {12, 60, 1}}}},
        {"SoftmaxOfAttention", SoftmaxProblem{9, 197, 1}},
        {"ConvTransposed", TransposedConvProblem{conv(2, 5, 9, {14, 7, 3, 2, 1})}},
        {"ConvTransposedGrouped", TransposedConvProblem{conv(1, 4, 4, window(12, 4, 2, 1), 4)}},
        {"Scale", ScaleProblem{{2, 5, 37}}},
        {"Permute", PermuteProblem{{3, {70, 3, 90}, {1, 6300, 70}}}},
        {"SoftmaxClasses", SoftmaxProblem{3, 1000, 1}},
        {"SoftmaxOneClass", SoftmaxProblem{2, 1, 1}},
        {"SoftmaxOverChannels", SoftmaxProblem{2, 11, 35}},
    };
}

/// These fill a GPU, so that its kernels give each thread more work.
std::vector<Case> large_cases() {
    return {
        {"ConvDepthwiseLarge", conv(7, 300, 300, window(23, 5, 1, 2), 300)},
        {"ConvDepthwiseLargeStrided", conv(5, 600, 600, {40, 20, 3, 2, 0}, 600)},
        {"HalfConvDepthwiseLarge", in_half(conv(7, 300, 300, window(23, 7, 1, 3), 300))},
        {"HalfConvDepthwiseLargeStrided", in_half(conv(7, 300, 300, window(46, 5, 2, 2), 300))},
        {"ConvThinGroupsOfFour", conv(3, 64, 256, window(27, 3, 1, 1), 64)},
        {"ConvThinGroupsOfEight", conv(3, 64, 512, window(27, 3, 1, 1), 64)},
        {"ConvThinGroupsOfSixteen", conv(3, 64, 512, window(54, 3, 2, 1), 32)},
    };
}

struct Operands {
    Floats input;
    Floats weights;
    Floats bias;
};

Operands random_operands(const Problem& problem) {
    const Footprint size = footprint(problem);
    // Wide enough for LCN to divide; a third are zero, for the kernels that skip those.
    Floats input = random_floats(size.inputs, 1, 3);
    for (std::size_t i = 1; i < input.size(); ++i) input[i] *= std::abs(input[i]) > 1.3F ? 1 : 0;
    return {input, random_floats(size.weights, 2), random_floats(size.biases, 3)};
}

/// Where a PoolLcnProblem puts its second result.
enum class Second : std::uint8_t { No, Beside, InPlace };

GuardedBuffer weights_for(DeviceKind device, const Variant& variant, const Operands& operands) {
    if (variant.packing) return {device, (*variant.packing)(operands.weights.data())};
    return {device, operands.weights};
}

/// The output, then the second result if that has its own buffer.
Floats run(DeviceKind device, const Variant& variant, const Problem& problem,
           const Operands& operands, Second second = Second::No) {
    const Floats unwritten(footprint(problem).outputs, -12345.0F);
    GuardedBuffer input(device, operands.input);
    GuardedBuffer weights = weights_for(device, variant, operands);
    GuardedBuffer bias(device, operands.bias);
    GuardedBuffer output(device, unwritten);
    GuardedBuffer beside(device, unwritten);
    GuardedBuffer workspace(device, Floats(variant.workspace_floats, kNan));
    Buffers buffers{input.data(),  weights.data(), bias.data(),
                    output.data(), nullptr,        workspace.data()};
    if (second != Second::No)
        buffers.fused = second == Second::Beside ? beside.data() : output.data();
    variant.run(buffers);

    workspace.read();
    Floats result = output.read();
    if (second == Second::Beside) {
        const Floats copy = beside.read();
        result.insert(result.end(), copy.begin(), copy.end());
    }
    return result;
}

void expect_variants_match(DeviceKind device, const Problem& problem, const Operands& operands) {
    const Floats expected =
        run(DeviceKind::Reference, variants_for(DeviceKind::Reference, problem).at(0), problem,
            operands);
    const KernelVariants variants = variants_for(device, problem);
    ASSERT_FALSE(variants.empty());
    for (const Variant& variant : variants) {
        const float limit = variant.precision == Precision::Half ? 1e-3F : 1e-5F;
        EXPECT_TRUE(close_to(run(device, variant, problem, operands), expected, limit))
            << variant.name;
    }
}

/// The gradient of the input, given that of the output.
Floats run_backward(DeviceKind device, const Variant& variant, const Operands& operands,
                    const Floats& output, const Floats& gradient) {
    GuardedBuffer from(device, gradient);
    GuardedBuffer weights = weights_for(device, variant, operands);
    GuardedBuffer to(device, Floats(operands.input.size(), -12345.0F));
    GuardedBuffer workspace(device, Floats(variant.workspace_floats, kNan));
    GuardedBuffer forward_input(device, operands.input);
    GuardedBuffer forward_output(device, output);
    variant.run({.input = from.data(),
                 .weights = weights.data(),
                 .output = to.data(),
                 .workspace = workspace.data(),
                 .forward_input = forward_input.data(),
                 .forward_output = forward_output.data()});
    workspace.read();
    return to.read();
}

Floats run_reference(const Problem& problem, const Operands& operands) {
    return run(DeviceKind::Reference, variants_for(DeviceKind::Reference, problem).at(0), problem,
               operands);
}

class Variants : public testing::TestWithParam<std::tuple<DeviceKind, Case>> {
protected:
    void SetUp() override { SKIP_IF_UNUSABLE(device()); }
    static DeviceKind device() { return std::get<DeviceKind>(GetParam()); }
    static const Problem& problem() { return std::get<Case>(GetParam()).problem; }
};

TEST_P(Variants, MatchTheReference) {
    expect_variants_match(device(), problem(), random_operands(problem()));
}

TEST_P(Variants, PassNanOn) {
    Operands operands = random_operands(problem());
    operands.input[operands.input.size() / 2] = kNan;
    expect_variants_match(device(), problem(), operands);
}

TEST_P(Variants, MatchTheReferenceGoingBack) {
    const Operands operands = random_operands(problem());
    const Floats output = run_reference(problem(), operands);
    const Floats gradient = random_floats(std::ssize(output), 4);
    const Floats expected = run_backward(
        DeviceKind::Reference, backward_variants_for(DeviceKind::Reference, problem()).at(0),
        operands, output, gradient);
    const KernelVariants variants = backward_variants_for(device(), problem());
    ASSERT_FALSE(variants.empty());
    for (const Variant& variant : variants) {
        EXPECT_TRUE(close_to(run_backward(device(), variant, operands, output, gradient), expected))
            << variant.name;
    }
}

TEST(Reference, GradientsMatchFiniteDifferencesAwayFromKinks) {
    constexpr float kStep = 1.0F / 128;
    for (const Problem& problem : std::vector<Problem>{
             ConvProblem{2, 4, 6, 2, window(6, 3, 2, 1), window(7, 2, 1, 1, 2)},
             DenseProblem{2, 7, 5}, MaxPoolProblem{2, {6, 3, 3, 2}, window(5, 2, 1, 1)},
             LcnProblem{2, 4, 5}, ReluProblem{20}, SoftmaxProblem{2, 5, 3}}) {
        // Distinct values a quarter apart, and none near zero, so that no step changes a winner or
        // a sign.
        Operands operands = random_operands(problem);
        const auto count = static_cast<int>(operands.input.size());
        for (int i = 0; i < count; ++i)
            operands.input[i] =
                (i * 37 % count - count / 2.0F + 0.5F) * (count > 100 ? 0.01F : 0.25F);
        const Floats output = run_reference(problem, operands);
        const Floats gradient = random_floats(std::ssize(output), 4);
        Floats slopes;
        for (float& value : operands.input) {
            const float step = std::holds_alternative<ConvProblem>(problem) ||
                                       std::holds_alternative<DenseProblem>(problem)
                                   ? 1
                                   : kStep;
            const float middle = std::exchange(value, value + step);
            const Floats above = run_reference(problem, operands);
            value = middle - step;
            const Floats below = run_reference(problem, operands);
            value = middle;
            double change = 0;
            for (std::size_t i = 0; i < output.size(); ++i)
                change += (double{above[i]} - below[i]) * gradient[i];
            slopes.push_back(static_cast<float>(change / (2 * step)));
        }
        const Variant backward = backward_variants_for(DeviceKind::Reference, problem).at(0);
        EXPECT_TRUE(
            close_to(run_backward(DeviceKind::Reference, backward, operands, output, gradient),
                     slopes, 1e-4F))
            << problem.index();
    }
}

std::vector<std::tuple<DeviceKind, Case>> cases_on_devices() {
    std::vector<std::tuple<DeviceKind, Case>> all;
    for (const DeviceKind device : {DeviceKind::Cpu, DeviceKind::Cuda}) {
        for (const Case& each : cases()) all.emplace_back(device, each);
    }
    for (const Case& each : large_cases()) all.emplace_back(DeviceKind::Cuda, each);
    return all;
}

INSTANTIATE_TEST_SUITE_P(On, Variants, testing::ValuesIn(cases_on_devices()), [](const auto& on) {
    return device_name(std::get<0>(on.param)) + std::get<1>(on.param).name;
});

using HardValues = OnDevice;

TEST_P(HardValues, NanWeightCountsEvenWhereTheInputIsZero) {
    const DenseProblem dense{.batch = 1, .inputs = 2, .outputs = 2, .finite_weights = false};
    const Operands operands{{0, 1}, {kNan, 2, 3, 4}, {0, 0}};
    for (const Variant& variant : variants_for(GetParam(), dense)) {
        EXPECT_TRUE(close_to(run(GetParam(), variant, dense, operands), Floats{kNan, 4}));
    }
}

TEST_P(HardValues, DenseOfZerosIsTheBias) {
    const DenseProblem dense{.batch = 1, .inputs = 600, .outputs = 2000};
    const Operands operands{Floats(600, 0.0F), random_floats(1'200'000, 1), random_floats(2000, 2)};
    for (const Variant& variant : variants_for(GetParam(), dense)) {
        EXPECT_EQ(run(GetParam(), variant, dense, operands), operands.bias);
    }
}

TEST_P(HardValues, LcnIsExactOnBrightFlatAreas) {
    const LcnProblem lcn{1, 20, 20};
    Operands operands{random_floats(400, 1, 2)};
    for (float& value : operands.input) value += 1000;
    expect_variants_match(GetParam(), lcn, operands);
}

TEST_P(HardValues, LcnDividesByThePopulationDeviationOfNineValues) {
    // Each window holds 9, 18 and seven zeros: mean 3, variance (81 + 324) / 9 - 9 = 36.
    const LcnProblem lcn{1, 1, 2};
    for (const Variant& variant : variants_for(GetParam(), lcn)) {
        EXPECT_TRUE(close_to(run(GetParam(), variant, lcn, {{9, 18}}), Floats{1.5F, 3}));
        EXPECT_EQ(run(GetParam(), variant, lcn, {{0.9F, 1.8F}}), (Floats{0.9F, 1.8F}));
    }
}

TEST_P(HardValues, PoolAndLcnTogetherGiveWhatEachDoesAlone) {
    const Axis rounded_up{110, 55, 3, 2};
    for (const MaxPoolProblem& pool : {MaxPoolProblem{5, rounded_up, rounded_up},
                                       MaxPoolProblem{2, window(9, 2, 2, 1), window(700, 2, 1)}}) {
        const PoolLcnProblem both{pool};
        Operands operands = random_operands(both);
        operands.input[777] = kNan;
        Floats expected = run_reference(pool, operands);
        const Floats normalised = run_reference(both.lcn(), {expected});
        expected.insert(expected.end(), normalised.begin(), normalised.end());
        for (const Variant& variant : variants_for(GetParam(), both)) {
            EXPECT_TRUE(
                close_to(run(GetParam(), variant, both, operands, Second::Beside), expected))
                << variant.name;
            EXPECT_TRUE(
                close_to(run(GetParam(), variant, both, operands, Second::InPlace), normalised))
                << variant.name;
        }
    }
}

TEST_P(HardValues, SoftmaxDoesNotOverflow) {
    const SoftmaxProblem softmax{1, 8, 1};
    const Operands operands{{1e4F, 1e4F, -1e4F, -kInfinity, 0, 0, 0, 0}};
    for (const Variant& variant : variants_for(GetParam(), softmax)) {
        EXPECT_TRUE(close_to(run(GetParam(), variant, softmax, operands),
                             Floats{0.5F, 0.5F, 0, 0, 0, 0, 0, 0}));
    }
}

INSTANTIATE_ON(HardValues, DeviceKind::Reference, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace

}  // namespace convscope::test
