#include <nlohmann/json.hpp>

#include "engine/base/assets.hpp"
#include "engine/io/npy.hpp"
#include "engine/io/npz.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/outcomes.hpp"
#include "tests/support/process.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

Outcome lenet(Words arguments) {
    arguments.insert(arguments.end(), {"--model", "lenet5"});
    return convscope(arguments);
}

TEST(Cli, ZfnetKnowsTheSamplePhotos) {
    const auto lines = json_lines(
        convscope({"--predict", "--json", sample("photos/coffee.jpg"), sample("photos/cat.jpg")}));
    ASSERT_EQ(lines.size(), 2);
    EXPECT_EQ(lines[0]["input"], sample("photos/coffee.jpg").string());
    EXPECT_EQ(lines[0]["top"].size(), 5);
    EXPECT_EQ(lines[0]["top"][0]["label"], "espresso");
    EXPECT_GT(lines[0]["top"][0]["probability"], 0.5);
    EXPECT_THAT(lines[1]["top"][0]["index"].get<int>(),
                AllOf(testing::Ge(281), testing::Le(285)));  // The house cats.
}

TEST(Cli, PredictGoesOnPastABadFileInAFolder) {
    const Scratch scratch;
    scratch.write("a.png", "not a picture");
    scratch.copy(sample("digits/paper-8.jpg"), "b \"\xff.jpg");
    const Outcome outcome = lenet({"--predict", scratch.path(), "--json", "--top", "20"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("a.png: this is not a PNG"));
    EXPECT_EQ(json_lines(outcome).at(0)["top"].size(), 10);
    EXPECT_EQ(json_lines(outcome).at(0)["top"][0]["index"], 8);
}

TEST(Cli, ExportOfATensorMatchesOnnxRuntimeAndIsAValidReference) {
    const Scratch scratch;
    const auto reference = read_npz(built_in_reference("lenet5"));
    const Path input =
        scratch.write("in.npy", encode_npy({{28, 28}, reference.at("input").tensor.values}));
    ASSERT_EQ(lenet({"--export", scratch / "out.npz", input}).status, 0);
    const auto exported = read_npz(scratch / "out.npz");
    ASSERT_EQ(exported.size(), reference.size());
    for (const auto& [name, stored] : reference) {
        EXPECT_EQ(exported.at(name).tensor.shape, stored.tensor.shape) << name;
        EXPECT_TRUE(close_to(exported.at(name).tensor.values, stored.tensor.values)) << name;
    }
    EXPECT_EQ(lenet({"--verify", "--reference", scratch / "out.npz"}).status, 0);
    EXPECT_EQ(
        lenet({"--verify", "--reference", scratch / "out.npz", sample("digits/1.png")}).status, 1);
}

TEST(Cli, VerifyAloneChecksEveryBuiltInModel) {
    const Outcome outcome = convscope({"--verify"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out,
                AllOf(HasSubstr("lenet5: passed"), HasSubstr("zfnet: passed"), HasSubstr("lcn2")));
}

TEST(Cli, VerifyNamesTheFirstBadLayerInEveryReport) {
    const Scratch scratch;
    const Path changed = write_with_changed_weight(scratch, "lenet5", "conv2.weight",
                                                   [](float w) { return w + 0.01F; });
    Words command{"--verify",
                  "--model",
                  scratch.copy(changed, "<a&b>.onnx"),
                  "--reference",
                  built_in_reference("lenet5"),
                  "--junit",
                  scratch / "report.xml"};
    const Outcome outcome = convscope(command);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, HasSubstr("FAILED, first at conv2"));
    EXPECT_THAT(read_file(scratch / "report.xml"),
                AllOf(HasSubstr(">conv2: the value at"), testing::Not(HasSubstr(">pool1: ")),
                      HasSubstr("&lt;a&amp;b>")));
    command.emplace_back("--json");
    EXPECT_EQ(json_lines(convscope(command)).at(0)["first_failure"], "conv2");
    command.insert(command.end(), {"--rtol", "0.1"});
    EXPECT_EQ(convscope(command).status, 0);
    EXPECT_EQ(lenet({"--verify", "--reference", fixture("empty.npz")}).status, 1);
}

TEST(Cli, EvaluatePrintsFractions) {
    const Scratch scratch;
    scratch.copy(sample("digits/4.png"), "4/right.png");
    scratch.copy(sample("digits/0.png"), "4/wrong.png");
    const json result = json_lines(lenet({"--evaluate", scratch.path(), "--json"})).at(0);
    EXPECT_EQ(result["count"], 2);
    EXPECT_EQ(result["top1"], 0.5);
    EXPECT_GE(result["top5"], 0.5);
}

TEST(Cli, BenchListsEveryKernel) {
    const json result = json_lines(lenet({"--bench", "--json", "--batch", "3", "--seconds", "0",
                                          "--device", "cpu"}))
                            .at(0);
    EXPECT_EQ(result["device"], "cpu");
    EXPECT_GT(result["median_us"], 0);
    ASSERT_EQ(result["kernels"].size(), 8);
    EXPECT_EQ(result["kernels"][1]["name"], "pool1");
    EXPECT_GT(result["kernels"][1]["median_us"], 0);
}

TEST(Cli, ExplainWritesEachMethodAsArraysAndAsAPicture) {
    const PrivateCache cache;
    const Scratch scratch;
    const std::map<std::string, Shape> shapes{
        {"deconv", {1, 1, 28, 28}},     {"gradient", {1, 1, 28, 28}}, {"guided", {1, 1, 28, 28}},
        {"integrated", {1, 1, 28, 28}}, {"gradcam", {10, 10}},        {"occlusion", {28, 28}},
        {"top9", {9, 1, 28, 28}},       {"maximize", {1, 1, 28, 28}}};
    for (const auto& [method, shape] : shapes) {
        const Path input = method == "top9" ? sample("digits") : sample("digits/7.png");
        const Outcome arrays = lenet(
            {"--explain", method, input, "--class", "7", "--out", scratch / "a.npz", "--json"});
        ASSERT_EQ(arrays.status, 0) << arrays.err;
        EXPECT_EQ(json_lines(arrays).at(0)["class"], 7);
        EXPECT_EQ(read_npz(scratch / "a.npz").at("map").tensor.shape, shape) << method;
        ASSERT_EQ(lenet({"--explain", method, input, "--class", "7", "--out",
                         scratch / (method + ".png")})
                      .status,
                  0);
        EXPECT_THAT(read_file(scratch / (method + ".png")), testing::StartsWith("\x89PNG"));
    }
    const auto by_default = [&](const std::string& method) {
        return json_lines(lenet({"--explain", method, sample("digits/3.png"), "--out",
                                 scratch / "a.npz", "--json"}))
            .at(0);
    };
    EXPECT_EQ(by_default("maximize")["class"], 3);
    EXPECT_EQ(by_default("top9")["layer"], "relu2");
    for (const char* method : {"deconv", "integrated", "occlusion", "maximize"}) {
        const auto timed =
            json_lines(lenet({"--bench", "--explain", method, "--seconds", "0", "--json"})).at(0);
        EXPECT_GT(timed["median_us"], 0) << method;
        EXPECT_GT(timed["share_in_passes"], 0) << method;
        EXPECT_LT(timed["share_in_passes"], 1) << method;
    }
}

TEST(Cli, AMethodThatDoesNotApplySaysWhy) {
    const Scratch scratch;
    const auto explain = [&](const std::string& method, Words more) {
        more.insert(more.end(),
                    {"--explain", method, sample("digits/7.png"), "--out", scratch / "a.png"});
        return lenet(more);
    };
    expect_refusal(explain("gradcam", {"--layer", "fc3"}), "needs a layer with maps");
    expect_refusal(explain("gradient", {"--class", "10"}), "classes 0 to 9");
    expect_refusal(explain("deconv", {"--channel", "16"}), "relu2 has channels 0 to 15");
    expect_refusal(explain("deconv", {"--layer", "conv2", "--at", "3,10"}),
                   "10 rows and 10 columns");
    expect_refusal(explain("deconv", {"--channel", "1", "--at", "10,3"}), "relu2 has 10 rows");
    expect_refusal(explain("deconv", {"--stride", "2"}), "--stride does not apply to deconv");
}

TEST(Cli, EachKindOfBadFileGetsOneLineNamingIt) {
    const Scratch scratch;
    const std::vector<std::pair<Path, std::function<Outcome(const Path&)>>> uses{
        {sample("photos/cat.jpg"), [](const Path& file) { return lenet({"--predict", file}); }},
        {sample("photos/cat.jpg"), [](const Path& file) { return lenet({file}); }},
        {sample("photos/cat.jpg"),
         [&](const Path& file) { return lenet({"--export", scratch / "never.npz", file}); }},
        {model_file("lenet5"),
         [](const Path& file) { return convscope({"--bench", "--model", file}); }},
        {built_in_reference("lenet5"),
         [](const Path& file) { return lenet({"--verify", "--reference", file}); }},
    };
    for (const auto& [good, use] : uses) {
        const std::string bytes = read_file(good);
        expect_refusal(use(scratch / "missing"), "missing: no such file");
        expect_refusal(use(scratch.write("empty", "")), "empty: the file is empty");
        expect_refusal(use(scratch.write("foreign", "<html>Not found</html>")),
                       "foreign: this is not");
        const Outcome cut = use(scratch.write("cut", bytes.substr(0, bytes.size() / 2)));
        expect_refusal(cut, "cut: ");
        EXPECT_THAT(cut.err, HasSubstr("truncated"));
    }
    EXPECT_FALSE(std::filesystem::exists(scratch / "never.npz"));
}

TEST(Cli, BadUsageGetsOneLineNamingTheFlag) {
    expect_refusal(convscope({"--frobnicate"}), "--frobnicate");
    expect_refusal(convscope({"--predict"}), "needs an INPUT");
    expect_refusal(convscope({"--verify", "--bench"}), "cannot be used together");
    expect_refusal(convscope({"--device", "tpu"}), "'tpu' is not one of auto, cuda, cpu");
    expect_refusal(convscope({"--top", "0"}), "--top: '0'");
    expect_refusal(convscope({"--verify", "--rtol", "nan"}), "--rtol: 'nan'");
    expect_refusal(convscope({"--bench", "--junit", "a.xml"}), "--junit does not apply to --bench");
    expect_refusal(convscope({"--export", "cat.jpg", "out.npz"}), "must end in .npz");
    expect_refusal(convscope({"--bench", "--model", "resnet"}),
                   "one of: lenet-residual, lenet-simard, lenet5, zfnet");
    expect_refusal(convscope({"--bench", "--precision", "fp8"}), "is not one of fp32, fp16");
    expect_refusal(lenet({"--layer", "conv9"}), "no tensor 'conv9'");
    expect_refusal(lenet({"--layer", "conv1", "--channel", "6"}), "channels 0 to 5");
    expect_refusal(lenet({"--predict", fixture("counting.npy")}), "the tensor is 2x3x4");
}

TEST(Cli, WithNoGpuAutoSaysWhyAndExplicitCudaFails) {
    const auto without_gpu = [](const std::string& device) {
        return run_process({"env", "CUDA_VISIBLE_DEVICES=", convscope_program(), "--verify",
                            "--model", "lenet5", "--device", device});
    };
    EXPECT_EQ(without_gpu("auto").status, 0);
    EXPECT_THAT(without_gpu("auto").err, HasSubstr("using the CPU, as "));
    EXPECT_EQ(without_gpu("cuda").status, 3);
    EXPECT_EQ(without_gpu("cuda").out, "");
}

TEST(Cli, WithNoDisplayTheWindowFailsOrPrints) {
    const Outcome refused = lenet({});
    EXPECT_EQ(refused.status, 3);
    EXPECT_THAT(refused.err, AllOf(HasSubstr("there is no display"), HasSubstr("--predict")));
    const Outcome printed = convscope({"--print-if-no-display"});
    EXPECT_EQ(printed.status, 0);
    EXPECT_THAT(printed.out,
                AllOf(HasSubstr("tabby"), HasSubstr("conv1+relu1"), HasSubstr("forward pass")));
    EXPECT_THAT(printed.err, AllOf(HasSubstr("there is no display"), HasSubstr("--verify")));
}

}  // namespace
}  // namespace convscope::test
