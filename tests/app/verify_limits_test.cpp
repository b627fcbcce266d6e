#include "tests/app/verifying_fixture.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;
using VerifyLimits = VerifyingModels;

constexpr int kFloat = 1;
constexpr int kHalf = 10;

std::string cast(const std::string& from, const std::string& to, int type) {
    return node("Cast", from, to, int_attribute("to", type));
}

/// To 11 significant bits.
double as_half(double value) {
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    return std::ldexp(std::nearbyint(std::ldexp(fraction, 11)), exponent - 11);
}

TEST_P(VerifyLimits, NoMaskOrOutlierHidesAnErrorElsewhere) {
    const Floats x = random_floats(200, 1);
    Floats one(200, 0.0F);
    one[0] = -1e9F;
    Floats most(200, -1e4F);
    most[198] = most[199] = 0;
    Floats rising(200, 0.0F);
    for (int i = 0; i < 30; ++i) rising[i] = std::ldexp(1.0F, i);
    for (const Floats& mask : {one, most, rising}) {
        const Path model = write_model(scratch, "1 200",
                                       floats("m", "200", listed(mask)) + node("Add", "x m", "y"));
        Floats y = x;
        std::ranges::transform(x, mask, y.begin(), std::plus{});
        EXPECT_EQ(
            failures(model, {{"x", x}, {"y", mapped(y, [](double v) { return v * 1.00001; })}}),
            Words{});
        const nlohmann::json wrong = report(model, {{"x", x}, {"y", with_added(y, 199, 0.01F)}});
        EXPECT_EQ(wrong["first_failure"], "y");
        EXPECT_NEAR(wrong["tensors"][0]["error"].get<double>(), 0.01, 1e-6);
        EXPECT_LT(wrong["tensors"][0]["limit"], 1e-3);
    }
}

TEST_P(VerifyLimits, AStatedToleranceIsOneLimitForTheTensor) {
    const Path model = write_model(scratch, "1 3", node("Identity", "x", "y"));
    const Rows rows{{"x", {-1e9F, 1, 2}}, {"y", {-1e9F, 1, 50}}};
    EXPECT_EQ(failures(model, rows), Words{"y"});
    EXPECT_NEAR(report(model, rows, {"--rtol", "1e-4"})["tensors"][0]["limit"].get<double>(), 1e5,
                1);
    EXPECT_EQ(failures(model, rows, {"--rtol", "1e-8"}), Words{"y"});
    EXPECT_EQ(failures(model, rows, {"--atol", "48"}), Words{});
    EXPECT_EQ(failures(model, rows, {"--atol", "47"}), Words{"y"});
}

TEST_P(VerifyLimits, TinyValuesAreHeldToTheirOwnSize) {
    const Path model =
        write_model(scratch, "1 50", floats("k", "1", "1e-9") + node("Mul", "x k", "y"));
    const Floats x = random_floats(50, 2);
    const auto times = [&](double factor) {
        return Rows{{"x", x}, {"y", mapped(x, [=](double v) { return v * factor; })}};
    };
    EXPECT_EQ(failures(model, times(1e-9)), Words{});
    EXPECT_EQ(failures(model, times(1.01e-9)), Words{"y"});
    EXPECT_EQ(failures(model, times(0)), Words{"y"});
    EXPECT_EQ(failures(model, times(2e-9), {"--rtol", "0.01"}), Words{"y"});
    EXPECT_EQ(failures(model, times(2e-9), {"--atol", "1e-6"}), Words{});
}

TEST_P(VerifyLimits, ValuesThatAreOnlyRoundingNoisePass) {
    const Floats x = random_floats(50, 3);
    const Path centred = write_model(
        scratch, "1 50",
        node("ReduceMean", "x", "m") + node("Sub", "x m", "c") + node("ReduceMean", "c", "y"));
    EXPECT_EQ(failures(centred, {{"x", x}, {"y", {3e-8F}}}), Words{});
    EXPECT_EQ(failures(centred, {{"x", x}, {"y", {1e-4F}}}), Words{"y"});
    // ONNX Runtime's sigmoid gives these far down its tail.
    const Path sigmoid = write_model(scratch, "1 2", node("Sigmoid", "x", "y"));
    EXPECT_EQ(failures(sigmoid, {{"x", {-17, -30}}, {"y", {5.9604645e-08F, 0}}}), Words{});
}

TEST_P(VerifyLimits, OnlyWhatFloat16HasTouchedIsCoarse) {
    const Path model = write_model(scratch, "1 50",
                                   node("Add", "x x", "before") + cast("before", "half", kHalf) +
                                       node("Mul", "half half", "square") +
                                       cast("square", "back", kFloat) + node("Sqrt", "back", "y"));
    const Floats x = random_floats(50, 4);
    const Floats before = mapped(x, [](double v) { return 2 * v; });
    const Floats half = mapped(before, as_half);
    const Floats square = mapped(half, [](double v) { return as_half(v * v); });
    const Rows sound{
        {"x", x},         {"before", before},
        {"half", half},   {"square", square},
        {"back", square}, {"y", mapped(square, [](double v) { return std::sqrt(v); })}};
    EXPECT_EQ(failures(model, sound), Words{});
    EXPECT_EQ(failures(model, {sound.front(), sound.back()}), Words{});
    for (const int index : {1, 2, 5}) {
        Rows rows = sound;
        rows[index].second = mapped(rows[index].second, [](double v) { return 1.004 * v; });
        EXPECT_EQ(failures(model, rows), Words{rows[index].first});
    }
}

TEST_P(VerifyLimits, Float16OverflowsInEveryMode) {
    const Path model = write_model(scratch, "1 3",
                                   cast("x", "half", kHalf) + node("Mul", "half half", "square") +
                                       node("Relu", "square", "relu") +
                                       node("Sqrt", "relu", "root") + cast("root", "y", kFloat));
    const Floats x{375.5F, 255, 2};
    const Outcome outcome = run(model, {{"x", x}, {"square", {141000.25F, 65025, 4}}});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, HasSubstr("overflows float16"));
    EXPECT_EQ(failures(model, {{"x", x}, {"y", {kInfinity, 255, 2}}}), Words{});

    const Path input = scratch.write("x.npy", encode_npy({{1, 3}, x}));
    const std::string device = device_key(GetParam());
    for (const char* layer : {"square", "relu", "y"}) {
        convscope({"--model", model, "--device", device, "--export", scratch / "a.npz", input,
                   "--layer", layer});
        EXPECT_EQ(read_npz(scratch / "a.npz").at(layer).tensor.values[0], kInfinity) << layer;
    }
    EXPECT_THAT(convscope({"--model", model, "--device", device, "--predict", input}).out,
                testing::Not(HasSubstr("375")));
}

TEST_P(VerifyLimits, AFloat16ConstantOverflowsToo) {
    const Path model =
        write_model(scratch, "1 1",
                    floats("k", "1", "300") + cast("k", "h", kHalf) + node("Mul", "h h", "large") +
                        cast("large", "f", kFloat) + node("Mul", "x f", "y"));
    EXPECT_EQ(failures(model, {{"x", {1}}, {"y", {kInfinity}}}), Words{});
}

INSTANTIATE_ON(VerifyLimits, DeviceKind::Cpu, DeviceKind::Cuda);

/// Two dense layers with a ReLU between, as ONNX Runtime's quantiser leaves them: the first has the
/// ReLU's name, and the range of the levels after it does the clipping.
class VerifyQuantised : public VerifyingModels {
protected:
    static constexpr int kSize = 64;
    static constexpr float kWeightStep = 1.0F / 256;
    static constexpr float kStep = 1.0F / 32;

    static Floats times(const Floats& row, const Floats& matrix) {
        Floats result(kSize, 0.0F);
        for (int i = 0; i < kSize * kSize; ++i) result[i % kSize] += row[i / kSize] * matrix[i];
        return result;
    }
    static Floats rounded(const Floats& weights) {
        return mapped(weights,
                      [](double v) { return std::nearbyint(v / kWeightStep) * kWeightStep; });
    }
    static Floats levels(const Floats& real, double zero) {
        return mapped(real, [=](double v) {
            return std::clamp(std::nearbyint(v / kStep) + zero, 0.0, 255.0);
        });
    }
    static Floats real(const Floats& levels, double zero) {
        return mapped(levels, [=](double v) { return (v - zero) * kStep; });
    }

    Path model_with(const Floats& one, const Floats& two) const {
        return write_model(
            scratch, "1 64",
            floats("w1", "64 64", listed(rounded(one))) +
                floats("w2", "64 64", listed(rounded(two))) + floats("s", "", "0.03125") +
                small_integers("z0", 2, "", "0") + small_integers("z", 2, "", "128") +
                node("MatMul", "x w1", "relu") + node("QuantizeLinear", "relu s z0", "q") +
                node("DequantizeLinear", "q s z0", "dq") + node("MatMul", "dq w2", "fc") +
                node("QuantizeLinear", "fc s z", "q2") + node("DequantizeLinear", "q2 s z", "y"));
    }

    /// From a runtime that rounds every fourth value up.
    Rows own_reference() const {
        const Floats relu = times(x, rounded(first));
        Floats q = levels(relu, 0);
        for (int i = 0; i < kSize; i += 4) q[i] += 1;
        const Floats fc = times(real(q, 0), rounded(second));
        return {{"x", x},
                {"relu", relu},
                {"q", q},
                {"fc", fc},
                {"dq", real(q, 0)},
                {"q2", levels(fc, 128)},
                {"y", real(levels(fc, 128), 128)}};
    }

    Floats x = random_floats(kSize, 5);
    Floats first = random_floats(kSize * kSize, 6, 0.125F);
    Floats second = random_floats(kSize * kSize, 7, 0.125F);
};

TEST_P(VerifyQuantised, ALayerIsCheckedFromTheReferencesInputsToWithinALevel) {
    Rows rows = own_reference();
    EXPECT_EQ(failures(model_with(first, second), rows), Words{});
    const auto strongest =
        static_cast<int>(std::ranges::max_element(rows[2].second) - rows[2].second.begin());
    EXPECT_EQ(failures(model_with(first, with_added(second, strongest * kSize, kWeightStep)), rows),
              Words{"fc"});
    rows[5].second[9] += 2;
    EXPECT_EQ(report(model_with(first, second), rows)["first_failure"], "q2");
}

TEST_P(VerifyQuantised, TheLevelsAloneServeAsAReference) {
    const Rows all = own_reference();
    const Rows rows{all[0], all[4], all[6]};
    EXPECT_EQ(failures(model_with(first, second), rows), Words{});
    EXPECT_EQ(failures(model_with(first, mapped(second, [](double v) { return 1.05 * v; })), rows),
              Words{"y"});
}

TEST_P(VerifyQuantised, AMaskAfterAQuantiserHidesNothing) {
    const Path model = write_model(
        scratch, "1 2",
        floats("s", "", "0.5") + floats("m", "2", "-1e9 0") + node("QuantizeLinear", "x s", "q") +
            node("DequantizeLinear", "q s", "dq") + node("Add", "dq m", "y"));
    EXPECT_EQ(failures(model, {{"x", {1, 2.1F}}, {"y", {-1e9F, 2}}}), Words{});
    EXPECT_EQ(failures(model, {{"x", {1, 2.1F}}, {"y", {-1e9F, 4}}}), Words{"y"});
}

TEST_P(VerifyQuantised, TheFloatModelsReluIsComparedWithTheDequantisedValues) {
    const Floats conv = times(x, first);
    const Floats relu = mapped(conv, [](double v) { return std::max(v, 0.0); });
    const Rows rows{{"x", x}, {"conv", conv}, {"relu", relu}, {"y", times(relu, second)}};
    const nlohmann::json sound = report(model_with(first, second), rows);
    EXPECT_EQ(sound["passed"], true) << sound;
    EXPECT_EQ(sound["float_reference"], true);
    EXPECT_EQ(sound["unchecked"], nlohmann::json{"conv"});
    EXPECT_EQ(failures(model_with(first, second), rows, {"--rtol", "0.05"}), Words{});
    const auto larger = [](double v) { return 1.2 * v; };
    EXPECT_EQ(failures(model_with(mapped(first, larger), second), rows), Words{"relu"});
    EXPECT_EQ(failures(model_with(first, mapped(second, larger)), rows), Words{"y"});
}

INSTANTIATE_ON(VerifyQuantised, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
