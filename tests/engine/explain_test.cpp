#include <numeric>
#include <set>

#include "engine/base/assets.hpp"
#include "engine/explain/context.hpp"
#include "engine/io/npz.hpp"
#include "engine/model/input.hpp"
#include "engine/runtime/runner.hpp"
#include "kernels/common/occlusion.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/explaining.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

std::map<std::string, ExplainRequest> requests_for(TensorId layer, int channel) {
    return {{"deconv", {find_method("deconv"), layer, channel}},
            {"gradient", {find_method("gradient")}},
            {"guided", {find_method("guided")}},
            {"gradcam", {find_method("gradcam")}},
            {"integrated", {find_method("integrated")}}};
}

// The expected values are from tools/make_explain_references.py.
class Explaining : public OnDevice {
protected:
    const Tensor& expected(const std::string& name) const { return stored.at(name).tensor; }

    const Model model = load_model(fixture("small.onnx"));
    const std::map<std::string, StoredTensor> stored = read_npz(fixture("small-explained.npz"));
    const Tensor input = expected("input");
    ExplainContext context{model, GetParam()};
};

TEST_P(Explaining, TheGradientAtEveryTensorMatchesAutograd) {
    for (TensorId tensor = 0; tensor < model.graph->tensor_count(); ++tensor) {
        const std::string& name = model.graph->tensors[tensor].name;
        const Floats gradient = context.with_input(input.values)
                                    .backward(Rule::Gradient, model.output(), 2, Floats{1}, tensor);
        EXPECT_TRUE(close_to(gradient, expected("d_" + name).values, 1e-4F)) << name;
    }
}

TEST_P(Explaining, EachMethodMatchesPytorchOrCaptum) {
    for (const auto& [name, request] : requests_for(model.find_layer("relu2"), 3)) {
        const Tensor map = explain(context, request, input).map;
        EXPECT_EQ(map.shape, expected(name).shape) << name;
        ASSERT_GT(std::ranges::max(expected(name).values), 0) << name;
        EXPECT_TRUE(close_to(map.values, expected(name).values, 1e-4F)) << name;
    }
}

TEST_P(Explaining, OcclusionMatchesCaptum) {
    const ExplainResult result = explain(context,
                                         {.method = find_method("occlusion"),
                                          .class_index = 2,
                                          .options = {{"square", 9}, {"stride", 3}}},
                                         input);
    ASSERT_EQ(result.map.shape, (Shape{10, 12}));
    // Captum gives each pixel the mean drop over the squares that cover it and lie wholly inside.
    Floats drops(30 * 36, 0.0F);
    Floats squares = drops;
    for (int cell = 0; cell < 120; ++cell) {
        const kernels::Square square{cell / 12 * 3 - 3, cell % 12 * 3 - 3, 9};
        if (square.top < 0 || square.left < 0 || square.top > 21 || square.left > 27) continue;
        for (int i = 0; i < 30 * 36; ++i) {
            if (!square.covers(i / 36, i % 36)) continue;
            drops[i] += std::get<ScoreGrid>(result.kind).unchanged_score - result.map.values[cell];
            ++squares[i];
        }
    }
    std::ranges::transform(drops, squares, drops.begin(), std::divides{});
    EXPECT_TRUE(close_to(drops, std::span(expected("occlusion").values).first(30 * 36), 1e-4F));
}

TEST_P(Explaining, OcclusionFillsTheWholeMapCoarselyFirst) {
    const auto job = start_job(context,
                               {.method = find_method("occlusion"),
                                .layer = model.find_layer("relu1"),
                                .channel = 1,
                                .options = {{"square", 99}, {"stride", 1}}},
                               input);
    ASSERT_TRUE(job->advance());
    // Every square hides everything, so each cell is the result for a blank input.
    const auto blank = Runner(make_plan(model.graph, DeviceKind::Reference))
                           .run(Floats(input.values.size(), 0.0F));
    const Floats output = blank->read(model.output()).values;
    const Floats channel = blank->read_channel(model.find_layer("relu1"), 1);
    const ExplainResult& result = job->result();
    EXPECT_LT(result.progress, 0.2);
    EXPECT_TRUE(close_to(result.map.values, Floats(30 * 36, output[result.class_index.value()])));
    EXPECT_EQ(std::get<ScoreGrid>(result.kind).winners.values,
              Floats(30 * 36, std::ranges::max_element(output) - output.begin()));
    EXPECT_TRUE(close_to(std::get<ScoreGrid>(result.kind).activations.values,
                         Floats(30 * 36, std::reduce(channel.begin(), channel.end()))));
}

TEST_P(Explaining, AblationMatchesPytorch) {
    const std::vector<Ablation> ablations{{model.find_layer("relu2"), 3, 0},
                                          {model.find_layer("conv1"), 1, 0.5F}};
    const auto snapshot =
        Runner(make_plan(model.graph, GetParam())).inspect(input.values, ablations);
    EXPECT_TRUE(close_to(snapshot->read(model.output()).values, expected("ablated").values));
    EXPECT_EQ(snapshot->statistics(model.find_layer("relu2"))[3].max, 0);
}

TEST_P(Explaining, TheReceptiveFieldIsExactlyThePixelsThatMatter) {
    Runner runner(make_plan(model.graph, GetParam()));
    for (const auto& [name, position] : {std::pair("conv1", 0), std::pair("pool1", 55),
                                         std::pair("conv2", 27), std::pair("fc3", 0)}) {
        const TensorId tensor = model.find_layer(name);
        // NaN spreads to every value that reads it, whatever the weights and the signs.
        const auto matters = [&, position = position](bool is_row, int line) {
            Floats poisoned = input.values;
            for (int i = 0; i < 30 * 36; ++i)
                poisoned[i] = (is_row ? i / 36 : i % 36) == line ? kNan : poisoned[i];
            return std::isnan(runner.run(poisoned)->read_channel(tensor, 0)[position]);
        };
        const Field field =
            clipped_to_input(*model.graph, receptive_field(*model.graph, tensor, position));
        for (int y = 0; y < 30; ++y)
            EXPECT_EQ(matters(true, y), y >= field.top && y <= field.bottom)
                << name << " row " << y;
        for (int x = 0; x < 36; ++x)
            EXPECT_EQ(matters(false, x), x >= field.left && x <= field.right)
                << name << " column " << x;
    }
}

TEST_P(Explaining, MaximizeFindsAnInputOfTheClass) {
    ExplainContext digits(load_model("lenet5"), GetParam());
    for (const int digit : {0, 4}) {
        const Tensor found =
            explain(digits, {.method = find_method("maximize"), .class_index = digit}, {}).map;
        EXPECT_THAT(found.values, testing::Each(testing::AllOf(testing::Ge(0), testing::Le(1))));
        EXPECT_GT(digits.with_input(found.values).values(digits.model().output())[digit], 0.99);
    }
}

INSTANTIATE_ON(Explaining, DeviceKind::Reference, DeviceKind::Cpu, DeviceKind::Cuda);

TEST(ReceptiveField, CoversEveryBranch) {
    const Scratch scratch;
    const auto pool = [](const std::string& name, const std::string& kernel,
                         const std::string& pads) {
        return node("MaxPool", "x", name,
                    ints_attribute("kernel_shape", kernel) + ints_attribute("pads", pads));
    };
    const Graph graph =
        *load_model(write_model(scratch, "1 1 9 9",
                                pool("tall", "5 1", "2 0 2 0") + pool("wide", "1 5", "0 2 0 2") +
                                    node("Add", "tall wide", "y")))
             .graph;
    EXPECT_EQ(receptive_field(graph, 3, 4 * 9 + 4), (Field{2, 2, 6, 6}));
}

using ExplainingZfnet = OnDevice;

// A few ReLU signs and pool winners flip with rounding, so only the direction is compared.
TEST_P(ExplainingZfnet, PointsTheSameWayAsPytorchAndCaptum) {
    ExplainContext context(load_model("zfnet"), GetParam());
    const Tensor input = read_npz(built_in_reference("zfnet")).at("input").tensor;
    const auto expected = read_npz(fixture("zfnet-explained.npz"));
    for (const auto& [name, request] : requests_for(context.model().find_layer("relu5"), 229)) {
        const double agreement =
            cosine(explain(context, request, input).map.values, expected.at(name).tensor.values);
        EXPECT_GT(agreement, 0.99) << name;
        RecordProperty(name, std::to_string(agreement));
    }
}

INSTANTIATE_ON(ExplainingZfnet, DeviceKind::Cpu, DeviceKind::Cuda);

class Scanning : public OnDevice {
protected:
    Scanning() {
        for (int i = 0; i < 70; ++i)
            scratch.copy(digits[i % digits.size()],
                         Path(i < 9 ? "a" : "b") / (std::to_string(i) + ".png"));
        scratch.write("b/broken.jpg", "junk");
    }

    const PrivateCache cache;
    const Scratch scratch;
    ExplainContext context{load_model("lenet5"), GetParam()};
    const std::vector<Path> digits = samples_for(context.model());
    const TensorId layer = context.model().find_layer("relu2");
    ExplainRequest request{.method = find_method("top9"),
                           .layer = layer,
                           .channel = 5,
                           .photos = {scratch / "a", scratch / "b"}};
};

TEST_P(Scanning, FindsTheStrongestPatchesAndListsWhatItSkips) {
    Runner runner(make_plan(context.model().graph, DeviceKind::Reference));
    Floats peaks;
    for (int i = 0; i < 70; ++i) {
        peaks.push_back(std::ranges::max(
            runner.run(load_input(digits[i % digits.size()], context.model()).values)
                ->read_channel(layer, 5)));
    }
    std::ranges::sort(peaks, std::greater{});
    const ExplainResult result = explain(context, request, {});
    Floats found;
    for (const Patch& patch : gallery_of(result).patches) found.push_back(patch.activation);
    EXPECT_TRUE(close_to(found, std::span(peaks).first(9)));
    EXPECT_TRUE(close_to(
        gallery_of(result).patches[0].deconv.values,
        explain(context, {find_method("deconv"), layer, 5}, gallery_of(result).patches[0].input)
            .map.values));
    EXPECT_THAT(gallery_of(result).skipped,
                testing::ElementsAre(testing::HasSubstr("broken.jpg: this is not")));
}

TEST_P(Scanning, ResumesServesEveryLayerAndNoticesChanges) {
    const auto already_scanned = [&] {
        return gallery_of(start_job(context, request, {})->result()).photos_scanned;
    };
    EXPECT_EQ(already_scanned(), 0);
    start_job(context, request, {})->advance();
    EXPECT_EQ(already_scanned(), 32);
    const ExplainResult resumed = explain(context, request, {});
    request.uses_cache = false;
    EXPECT_EQ(gallery_of(resumed).patches.at(8).file,
              gallery_of(explain(context, request, {})).patches.at(8).file);

    request = {.method = find_method("top9"),
               .layer = context.model().find_layer("fc3"),
               .channel = 0,
               .photos = request.photos};
    EXPECT_EQ(already_scanned(), 70);
    EXPECT_EQ(gallery_of(explain(context, request, {})).skipped.size(), 1);
    write_file(list_folder(cache.folder / "convscope/top9").at(0), "damaged");
    const ExplainResult afresh = start_job(context, request, {})->result();
    EXPECT_EQ(gallery_of(afresh).photos_scanned, 0);
    EXPECT_THAT(gallery_of(afresh).cache_trouble,
                testing::HasSubstr("is damaged, and was set aside"));
    explain(context, request, {});
    scratch.copy(digits[1], "b/broken.jpg");
    EXPECT_EQ(already_scanned(), 0);
}

TEST_P(Scanning, APhotoThatCouldNotBeReadIsTriedAgain) {
    // Two of a size and a time, so that the cache takes one for the other.
    const std::string sound = read_file(digits[3]);
    const auto write = [&](const std::string& bytes) {
        std::filesystem::last_write_time(scratch.write("c/late.png", bytes), {});
    };
    request.photos = {digits[1], scratch / "c"};
    request.layer = context.model().find_layer("fc5");
    request.channel = 3;
    write(std::string(sound.size(), 'x'));
    EXPECT_EQ(gallery_of(explain(context, request, {})).skipped.size(), 1);
    write(sound);
    const ExplainResult mended = explain(context, request, {});
    EXPECT_THAT(gallery_of(mended).skipped, testing::IsEmpty());
    EXPECT_EQ(gallery_of(mended).patches.at(0).file.filename(), "late.png");
    EXPECT_EQ(gallery_of(start_job(context, request, {})->result()).photos_scanned, 2);

    write(std::string(sound.size(), 'x'));
    const ExplainResult spoilt = explain(context, request, {});
    EXPECT_EQ(std::tuple(gallery_of(spoilt).skipped.size(), gallery_of(spoilt).patches.size()),
              std::tuple(1, 1));
}

TEST_P(Scanning, AnAblatedScanNeitherReadsNorWritesTheCache) {
    ExplainRequest halved = request;
    halved.ablations = {{layer, 5, 0.5F}};
    const float first = gallery_of(explain(context, halved, {})).patches.at(0).activation;
    EXPECT_FLOAT_EQ(gallery_of(explain(context, request, {})).patches.at(0).activation, 2 * first);
    EXPECT_FLOAT_EQ(gallery_of(explain(context, halved, {})).patches.at(0).activation, first);
}

TEST_P(Scanning, OnePhotoGivesSeveralSeparatePatches) {
    request = {.method = find_method("top9"),
               .layer = context.model().find_layer("conv1"),
               .channel = 0,
               .photos = {digits[8]}};
    std::set<std::pair<int, int>> corners;
    for (const Patch& patch : gallery_of(explain(context, request, {})).patches)
        corners.emplace(patch.field.top / 4, patch.field.left / 4);
    EXPECT_EQ(corners.size(), 9);
}

INSTANTIATE_ON(Scanning, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
