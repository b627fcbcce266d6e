// The command line on models that come with no card.
#include <nlohmann/json.hpp>
#include <stb_image_write.h>

#include "engine/image/codecs/codec.hpp"
#include "engine/io/npy.hpp"
#include "engine/io/npz.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class OwnModel : public testing::Test {
protected:
    /// Its logits are the mean of red, and that of blue. A batch of one is baked into its Reshape.
    std::string red_or_blue(const std::string& tail = node("Identity", "logits", "y")) {
        return write_model(scratch, "1 3 8 8",
                           floats("w", "3 2", "1 0 0 0 0 1") + int64s("flat", "2", "1 3") +
                               node("GlobalAveragePool", "x", "mean") +
                               node("Reshape", "mean flat", "f") + node("MatMul", "f w", "logits") +
                               tail);
    }
    std::string red() {
        write_png(scratch / "réd one.png", {1, 1, 3, {255, 0, 0}});
        return scratch / "réd one.png";
    }

    Scratch scratch;
};

TEST_F(OwnModel, TwoClassesGiveTwoRows) {
    const Outcome outcome =
        convscope({"--model", red_or_blue(), "--predict", red(), "--top", "5", "--json", "--preset",
                   "-1..1", "--labels", scratch.write("two.txt", "red\nblue\n")});
    const json top = json::parse(outcome.out)["top"];
    ASSERT_EQ(top.size(), 2);
    EXPECT_EQ(top[0]["label"], "red");
    EXPECT_NEAR(top[0]["probability"].get<double>(), 1 / (1 + std::exp(-2.0)), 1e-6);
}

TEST_F(OwnModel, TheChannelOrderChangesTheAnswer) {
    const Outcome outcome = convscope({"--model", red_or_blue(), "--predict", red(), "--json",
                                       "--preset", "raw", "--order", "bgr"});
    EXPECT_EQ(json::parse(outcome.out)["top"][0]["index"], 1);
}

TEST_F(OwnModel, WithNoPresetEveryModeThatFeedsAPictureStopsAndShowsTheChoices) {
    const std::string model = red_or_blue();
    for (const char* name : {"a", "b"}) scratch.copy(red(), Path("set") / name / "1.png");
    const std::string out = scratch / "out.npz";
    for (std::vector<std::string> command : std::vector<std::vector<std::string>>{
             {"--predict", red()},
             {"--export", out, red()},
             {"--evaluate", scratch / "set"},
             {"--explain", "gradient", red(), "--out", out},
             {"--explain", "maximize", "--class", "0", "--out", out},
             {"--explain", "top9", scratch / "set", "--layer", "mean", "--channel", "0", "--out",
              out},
             {"--screenshot", scratch / "shot.png"},
             {"--print-if-no-display"}}) {
        command.insert(command.end(), {"--model", model});
        const Outcome outcome = convscope(command);
        EXPECT_EQ(std::tuple(outcome.status, outcome.out), std::tuple(2, "")) << command[0];
        EXPECT_THAT(outcome.err, testing::ContainsRegex("--preset torchvision +PyTorch"))
            << command[0];
    }
    EXPECT_FALSE(std::filesystem::exists(out));
    // Red has the logits 1 and 0 in 0..1, and is taken for blue in BGR.
    EXPECT_THAT(convscope({"--model", model, "--predict", red()}).err,
                testing::AllOf(testing::ContainsRegex("--preset 0..1 [^%]* 73.1%  class 0"),
                               testing::ContainsRegex("--preset caffe [^%]*%  class 1")));
}

TEST_F(OwnModel, TensorsAndTheBenchmarkNeedNoPreset) {
    const Path tensor = scratch.write("in.npy", encode_npy({{1, 3, 8, 8}, random_floats(192, 1)}));
    EXPECT_EQ(convscope({"--model", red_or_blue(), "--predict", tensor}).status, 0);
    EXPECT_EQ(convscope({"--model", red_or_blue(), "--bench", red(), "--seconds", "0"}).status, 0);
}

TEST_F(OwnModel, ANanPredictionIsAnError) {
    const std::string model = red_or_blue(node("Div", "logits logits", "y"));
    scratch.copy(red(), "set/0/1.png");
    for (const char* mode : {"--predict", "--evaluate"}) {
        const Outcome outcome =
            convscope({"--model", model, mode, scratch / "set", "--preset", "0..1"});
        EXPECT_EQ(std::tuple(outcome.status, outcome.out), std::tuple(2, "")) << mode;
        EXPECT_THAT(outcome.err, HasSubstr("holds NaN")) << mode;
    }
}

TEST_F(OwnModel, EvaluationSaysHowManyItLeftOutAndEndsWithStatus2) {
    scratch.copy(red(), "set/0/1.png");
    scratch.write("set/0/2.png", "no picture");
    const Outcome outcome =
        convscope({"--model", red_or_blue(), "--evaluate", scratch / "set", "--preset", "0..1"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.out, testing::StartsWith("1 images: top-1 100.00%; 1 left out\n"));
    EXPECT_THAT(outcome.err, HasSubstr("2.png"));
}

TEST(Flags, ThatAModeCannotUseAreRefused) {
    for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
             {"--evolve", "xor", "--labels", "x.txt"},
             {"--evolve", "xor", "--preset", "raw"},
             {"--download", "none", "--device", "cpu"},
             {"--download", "none", "--model", "lenet5"},
             {"--bench", "--folder-order", "name"},
             {"--train", "samples", "--out", "x.onnx", "--precision", "fp16"}}) {
        const Outcome outcome = convscope(command);
        EXPECT_EQ(outcome.status, 2) << command.back();
        EXPECT_THAT(outcome.err, HasSubstr("does not apply to")) << command.back();
    }
}

TEST_F(OwnModel, OcclusionRunsInBatchesThoughOneIsBakedIn) {
    const Path out = scratch / "map.npz";
    ASSERT_EQ(convscope({"--model", red_or_blue(), "--explain", "occlusion", red(), "--preset",
                         "0..1", "--square", "4", "--stride", "4", "--out", out})
                  .status,
              0);
    // Each square hides a quarter of the red.
    EXPECT_TRUE(
        close_to(read_npz(out).at("map").tensor.values, Floats(4, 1 / (1 + std::exp(-0.75F)))));
}

TEST_F(OwnModel, AnUnsupportedTailIsRefusedWithAnOffer) {
    const std::string model = red_or_blue(node("Unique", "logits", "y"));
    const Outcome refused = convscope({"--model", model, "--predict", red()});
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err,
                HasSubstr("unsupported operators: Unique; --partial shows the 3 layers before"));
    const Outcome shown =
        convscope({"--model", model, "--predict", red(), "--partial", "--json", "--preset", "raw"});
    EXPECT_EQ(json::parse(shown.out)["top"][0]["index"], 0);
    EXPECT_THAT(shown.err, HasSubstr("only up to its unsupported operators: Unique"));
}

TEST_F(OwnModel, AnotherOutputCanBeChosen) {
    const std::string model = red_or_blue(node("Neg", "logits", "y") + "output { name: 'logits' }");
    EXPECT_EQ(
        json::parse(convscope({"--model", model, "--predict", red(), "--json", "--preset", "raw"})
                        .out)["top"][0]["index"],
        0);
    EXPECT_EQ(json::parse(convscope({"--model", model, "--predict", red(), "--json", "--output",
                                     "y", "--preset", "raw"})
                              .out)["top"][0]["index"],
              1);
    EXPECT_THAT(convscope({"--model", model, "--predict", red(), "--output", "z"}).err,
                HasSubstr("the outputs are logits, y"));
}

TEST_F(OwnModel, ATensorGivesItsSizeAndGoesInAndOutInTheModelsOwnOrder) {
    const Tensor input{{1, 5, 6, 3}, random_floats(90, 1)};
    const Path out = scratch / "all.npz";
    const std::string model =
        write_model(scratch, "N N N 3", floats("gain", "3", "1 2 3") + node("Mul", "x gain", "y"));
    ASSERT_EQ(
        convscope({"--model", model, "--export", out, scratch.write("in.npy", encode_npy(input))})
            .status,
        0);
    const Tensor output = read_npz(out).at("y").tensor;
    ASSERT_EQ(output.shape, input.shape);
    for (int i = 0; i < 90; ++i) EXPECT_EQ(output.values[i], input.values[i] * (1 + i % 3));
    EXPECT_EQ(convscope({"--model", model, "--verify", "--reference", out}).status, 0);
}

TEST_F(OwnModel, BareMnistModelsReadABlackDigitOnATransparentGround) {
    SKIP_IF_ABSENT(outside_data("onnx"));
    const Image digit = read_image(sample("digits/4.png"));
    std::vector<std::uint8_t> black;
    for (const std::uint8_t ink : digit.samples) black.insert(black.end(), {0, 0, 0, ink});
    stbi_write_png((scratch / "4.png").c_str(), digit.width, digit.height, 4, black.data(), 0);
    for (const auto& [name, accuracy] :
         {std::pair("cntk_mnist8", 0.989), {"keras2onnx_mnist_nhwc", 0.9804}}) {
        const std::string model = outside_data("onnx") / name / "model.onnx";
        EXPECT_EQ(json::parse(convscope({"--model", model, "--predict", scratch / "4.png", "--json",
                                         "--fit", "digit", "--preset", "0..1"})
                                  .out)["top"][0]["index"],
                  4);
        EXPECT_NEAR(json::parse(convscope({"--model", model, "--evaluate", outside_data("mnist"),
                                           "--json", "--preset", "0..1"})
                                    .out)["top1"]
                        .get<double>(),
                    accuracy, 2e-4);
    }
}

TEST_F(OwnModel, ABareCaffeModelFindsItsLabelsAndItsCat) {
    const Path folder = outside_data("onnx/caffe2_squeezenet_fp16");
    SKIP_IF_ABSENT(folder);
    const Outcome outcome =
        convscope({"--model", folder / "model.onnx", "--predict", folder / "kitten_224.png",
                   "--top", "1", "--preset", "caffe"});
    EXPECT_THAT(outcome.out, HasSubstr(" cat"));
}

}  // namespace
}  // namespace convscope::test
