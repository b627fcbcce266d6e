#include "engine/verify/verify.hpp"

#include "engine/base/assets.hpp"
#include "engine/io/npz.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;

TensorCheck check(const Floats& actual, const Floats& expected, const Tolerance& tolerance = {}) {
    return compare("t", {{std::ssize(actual)}, actual}, {{std::ssize(expected)}, expected},
                   tolerance);
}

TEST(Compare, AStatedLimitFollowsTheLargestMagnitudeWithAFloor) {
    const Tolerance stated{1e-4, 1e-6};
    EXPECT_TRUE(check({-1000, 0.09F}, {-1000, 0}, stated).passed());
    EXPECT_THAT(check({-1000, 0.11F}, {-1000, 0}, stated).failure, HasSubstr("[1] is 0.11"));
    EXPECT_TRUE(check({9e-7F}, {0}, stated).passed());
    EXPECT_FALSE(check({2e-6F}, {0}, stated).passed());
    EXPECT_TRUE(check({1.05F}, {1}, {.relative = 0.1}).passed());
}

TEST(Compare, TheWorstValueIsTheOneFurthestPastItsOwnLimit) {
    const TensorCheck result = check({1000'050, 1.5F}, {1000'000, 1});
    EXPECT_EQ(result.error, 0.5);
    EXPECT_LT(result.limit, 1e-3);
}

TEST(Compare, NanNeverPassesAndInfinityOnlyIfEqual) {
    EXPECT_FALSE(check({kNan}, {1}).passed());
    EXPECT_FALSE(check({1}, {kNan}).passed());
    EXPECT_FALSE(check({kNan}, {kNan}).passed());
    EXPECT_TRUE(check({kInfinity, 1}, {kInfinity, 1}).passed());
    EXPECT_FALSE(check({-kInfinity}, {kInfinity}).passed());
    EXPECT_FALSE(check({kInfinity, 2}, {kInfinity, 1}).passed());
}

TEST(Compare, EmptyTensorsAreEqual) {
    EXPECT_TRUE(check({}, {}).passed());
}

class Verifying : public OnDevice {
protected:
    /// "tensor: why", or "passed".
    static std::string outcome(const std::string& model, const Path& reference) {
        const Verdict verdict = verify({model, reference, {}, GetParam()});
        const TensorCheck* first = verdict.first_failure();
        return first ? first->name + ": " + first->failure : "passed";
    }

    std::string outcome_after(
        const std::function<void(std::map<std::string, Tensor>&)>& edit) const {
        std::map<std::string, Tensor> tensors;
        for (auto& [name, stored] : read_npz(built_in_reference("lenet5")))
            tensors[name] = stored.tensor;
        edit(tensors);
        write_npz(scratch / "edited.npz", {tensors.begin(), tensors.end()});
        return outcome("lenet5", scratch / "edited.npz");
    }

    Scratch scratch;
};

TEST_P(Verifying, BuiltInModelsMatchOnnxRuntime) {
    for (const char* model : {"lenet5", "zfnet"})
        EXPECT_EQ(outcome(model, built_in_reference(model)), "passed");
}

TEST_P(Verifying, TakesBatchesAndHalfPrecision) {
    EXPECT_EQ(outcome("lenet5", fixture("lenet5-batch.npz")), "passed");
    EXPECT_EQ(outcome("lenet5", fixture("lenet5-half.npz")), "passed");
}

TEST_P(Verifying, OneChangedWeightFailsAtItsLayer) {
    const auto nudge = [](float weight) { return weight + 0.01F; };
    EXPECT_THAT(outcome(write_with_changed_weight(scratch, "lenet5", "conv2.weight", nudge),
                        built_in_reference("lenet5")),
                testing::StartsWith("conv2: the value at"));
    EXPECT_THAT(outcome(write_with_changed_weight(scratch, "zfnet", "conv4.bias", nudge),
                        built_in_reference("zfnet")),
                testing::StartsWith("conv4: the value at"));
}

TEST_P(Verifying, ANanFailsAtItsLayer) {
    const Path model =
        write_with_changed_weight(scratch, "lenet5", "fc4.weight", [](float) { return kNan; });
    EXPECT_EQ(outcome(model, built_in_reference("lenet5")), "fc4: NaN in the result at [0, 0]");
    EXPECT_EQ(outcome_after([](auto& tensors) { tensors["pool2"].values[26] = kNan; }),
              "pool2: NaN in the reference at [0, 1, 0, 1]");
}

TEST_P(Verifying, AnEmptyReferenceFails) {
    EXPECT_THAT(outcome("lenet5", fixture("empty.npz")),
                testing::StartsWith("input: nothing was compared"));
    EXPECT_THAT(outcome("lenet5", scratch.path()), HasSubstr("nothing was compared"));
    EXPECT_THAT(outcome_after([](auto& tensors) { tensors = {{"input", tensors["input"]}}; }),
                testing::StartsWith("prob: nothing was compared"));
    EXPECT_THAT(outcome_after([](auto& tensors) { tensors["relu3"] = {{0}, {}}; }),
                testing::StartsWith("relu3: the shape is 1x120"));
}

TEST_P(Verifying, AStrayKeyOrAWrongInputFails) {
    EXPECT_EQ(outcome_after([](auto& tensors) { tensors["conv9"] = tensors["conv2"]; }),
              "conv9: the model has no tensor of this name, nor one with these values");
    EXPECT_THAT(outcome_after([](auto& tensors) { tensors["input"].shape = {1, 784}; }),
                testing::StartsWith("input: the shape is"));
}

INSTANTIATE_ON(Verifying, DeviceKind::Reference, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
