#include "tests/support/files.hpp"
#include "tests/support/outcomes.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;

TEST(LearningCli, TrainWritesAModelThatReadsDigits) {
    const Scratch scratch;
    const Path file = scratch / "mine.onnx";
    const auto epochs =
        json_lines(convscope({"--train", "samples", "--epochs", "2", "--out", file, "--json"}));
    ASSERT_EQ(epochs.size(), 2);
    EXPECT_LT(epochs[1]["loss"], epochs[0]["loss"]);
    const auto seven =
        json_lines(convscope({"--model", file, "--predict", "--json", sample("digits/7.png")}));
    EXPECT_EQ(seven.at(0)["top"][0]["label"], "7");
}

TEST(LearningCli, ADivergingRunLeavesTheOldFile) {
    const Scratch scratch;
    const Path file = scratch.write("mine.onnx", "earlier");
    const Outcome outcome = convscope(
        {"--train", "samples", "--optimiser", "sgd", "--rate", "1000", "--out", file, "--force"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("diverged"));
    EXPECT_EQ(read_file(file), "earlier");
}

TEST(LearningCli, TrainRefusesBeforeItWorks) {
    const Scratch scratch;
    expect_refusal(convscope({"--train", "samples"}), "--out");
    expect_refusal(convscope({"--train", "samples", "--out", scratch / "no/mine.onnx"}),
                   "cannot be written");
}

TEST(LearningCli, AnEvolvedIndividualIsSavedAndStartedFrom) {
    const Scratch scratch;
    const Path file = scratch / "best.json";
    const auto first = json_lines(convscope({"--evolve", "xor", "--out", file, "--json"})).at(0);
    EXPECT_EQ(first["solved"], true);
    EXPECT_GT(first["generations"], 0);
    const auto again = json_lines(convscope({"--evolve", "xor", "--from", file, "--json"})).at(0);
    EXPECT_EQ(again["solved"], true);
    EXPECT_EQ(again["generations"], 0);
    expect_refusal(convscope({"--evolve", "or", "--from", file}), "is for xor, and not for or");
}

}  // namespace
}  // namespace convscope::test
