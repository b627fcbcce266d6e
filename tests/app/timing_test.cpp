// Timings as people see them: the trace, the timeline, the variants and the roofline.
#include <nlohmann/json.hpp>

#include "engine/base/assets.hpp"
#include "engine/profile/kernel_rows.hpp"
#include "engine/verify/verify.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using nlohmann::json;

TEST(Trace, HoldsEachKernelWithinItsPass) {
    const Scratch scratch;
    const Outcome outcome = convscope({"--model", "lenet5", "--bench", "--seconds", "0", "--json",
                                       "--trace", scratch / "t.json"});
    const json kernels = json::parse(outcome.out)["kernels"];
    const json trace = json::parse(read_file(scratch / "t.json"));
    std::vector<json> slices;
    for (const json& event : trace["traceEvents"]) {
        if (event["ph"] == "X" && event["tid"] == 1) slices.push_back(event);
    }
    ASSERT_EQ(slices.size(),
              json::parse(outcome.out)["samples"].get<std::size_t>() * (kernels.size() + 1));
    double end = slices[0]["ts"];
    for (std::size_t i = 0; i < kernels.size(); ++i) {
        EXPECT_EQ(slices[i + 1]["name"], kernels[i]["name"]);
        EXPECT_EQ(slices[i + 1]["ts"], end);
        EXPECT_LE(kernels[i]["p10_us"], kernels[i]["p90_us"]);
        end += slices[i + 1]["dur"].get<double>();
    }
    EXPECT_EQ(slices[0]["dur"], end);
}

TEST(Precision, TheCpuSaysThatItKeepsToFp32) {
    const Outcome outcome = convscope({"--model", "lenet5", "--bench", "--seconds", "0", "--json",
                                       "--device", "cpu", "--precision", "fp16"});
    EXPECT_EQ(json::parse(outcome.out)["precision"], "fp32");
    EXPECT_THAT(outcome.err, testing::HasSubstr("fp16 needs CUDA"));
}

TEST(Precision, CudaFp16PassesItsOwnLimitAndNotFp32s) {
    SKIP_IF_UNUSABLE(DeviceKind::Cuda);
    VerifyRequest request{.model = "zfnet",
                          .reference = built_in_reference("zfnet"),
                          .device = DeviceKind::Cuda,
                          .precision = Precision::Half};
    EXPECT_EQ(verify(request).first_failure(), nullptr);
    request.tolerance.relative = Tolerance::kFloatRelative;
    EXPECT_NE(verify(request).first_failure(), nullptr);
}

using WindowTimings = WindowFixture;

TEST_P(WindowTimings, TheTimelineZoomsAboutTheCursorAndPans) {
    open("lenet5");
    const Rect whole = rect("timeline");
    move_to({whole.right() - 4, whole.top + 8});
    xdotool({"click", "--repeat", "6", "--delay", "1", "4"});
    EXPECT_NEAR(workspace->selection.timeline.first + workspace->selection.timeline.length, 1,
                0.01);
    EXPECT_LT(workspace->selection.timeline.length, 0.2);
    EXPECT_FALSE(shows("timeline.0"));

    const double before = workspace->selection.timeline.first;
    const std::string chosen = layer();
    move_to({whole.left + 50, whole.top + 8});
    xdotool({"mousedown", "1"});
    move_to({whole.left + 50 + whole.width / 2, whole.top + 8});
    xdotool({"mouseup", "1"});
    EXPECT_NEAR(before - workspace->selection.timeline.first,
                workspace->selection.timeline.length / 2, 0.01);
    EXPECT_EQ(layer(), chosen);
    click("timeline.fit");
    EXPECT_TRUE(shows("timeline.0"));
}

TEST_P(WindowTimings, TheLadderRunsEveryVariantOfTheChosenLayerAndChecksIt) {
    open("lenet5");
    click_layer("relu3");
    key("7");
    std::vector<std::string_view> names;
    for (const VariantTiming& timing : profile().timings()) {
        names.push_back(timing.name);
        EXPECT_TRUE(timing.check.passed()) << timing.name;
        EXPECT_GT(timing.check.limit, 1e-4) << timing.name;
        EXPECT_EQ(timing.launch_shape.empty(), GetParam() == DeviceKind::Cpu);
    }
    EXPECT_THAT(names, testing::IsSupersetOf({"by output", "transposed", "reduction"}));
    ASSERT_TRUE(shows("variant.0"));
    click("roofline.0");
    EXPECT_EQ(layer(), "relu1");
    EXPECT_EQ(profile().timings().back().name, scene().snapshot->plan().steps[0].variant.name);
}

TEST_P(WindowTimings, TheStripHasABarForEachLayersTime) {
    open("lenet5");
    click_layer("input");
    move_to({600, 10});
    const auto corner = [&](TensorId tensor) {
        const Rect cell = rect("layer." + std::to_string(tensor));
        return pixel({cell.right() - 6, cell.bottom() + 2});
    };
    const auto rows =
        kernel_rows(scene().snapshot->plan(), workspace->document.pass_timer().samples());
    const TensorId slowest = std::ranges::max(rows, {}, &KernelRow::share).step->output;
    const Rgb8 with_bar = corner(slowest);
    EXPECT_TRUE(shows("status.legend"));
    key("h");
    EXPECT_FALSE(shows("status.legend"));
    EXPECT_GT(with_bar[0], corner(slowest)[0]);
    EXPECT_EQ(corner(slowest), corner(scene().model().find_layer("flatten")));
}

TEST_P(WindowTimings, PrecisionCanBeSwitchedOnlyOnAGpu) {
    open("lenet5");
    key("f");
    EXPECT_EQ(scene().snapshot->plan().precision == Precision::Half,
              GetParam() == DeviceKind::Cuda);
    EXPECT_EQ(shows("precision"), GetParam() == DeviceKind::Cuda);
}

INSTANTIATE_ON(WindowTimings, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
