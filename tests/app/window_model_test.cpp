// The window with the user's own models.
#include <numbers>
#include <set>

#include <fmt/core.h>
#include <unistd.h>

#include "app/views/graph/graph_layout.hpp"
#include "engine/base/assets.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/model/input.hpp"
#include "tests/app/window_fixture.hpp"
#include "tests/support/local_hub.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;

constexpr const char* kUnitRange = R"({"preprocessing": {"preset": "0..1"}})";

TEST(GraphLayout, NoTwoTensorsOrWiresShareAPlace) {
    for (const char* name : {"densenet-script", "googlenet-dynamo", "unet-script"}) {
        const Model model = load_model(fixture("families") / (std::string(name) + ".onnx"));
        const app::GraphLayout layout(*model.graph, 7);
        std::set<std::pair<int, int>> taken;
        for (const auto& [column, lane, last_reader] : layout.places) {
            for (int at = column; at < std::max(last_reader, column + 1); ++at)
                EXPECT_TRUE(taken.emplace(at, lane).second) << name;
        }
        for (const Node& node : model.graph->nodes) {
            for (const TensorId input : node.inputs)
                EXPECT_LT(layout.places[input].column, layout.places[node.output].column);
        }
    }
}

class OwnModelWindow : public WindowFixture {
protected:
    /// 200 residual blocks: 600 nodes.
    Path deep_model() {
        std::string body = filled("w", "3 3 1 1", 9, 0.001F) + node("Identity", "x", "sum0");
        for (int i = 0; i < 200; ++i) {
            body += node("Conv", fmt::format("sum{} w", i), fmt::format("conv{}", i)) +
                    node("Relu", fmt::format("conv{}", i), fmt::format("relu{}", i)) +
                    node("Add", fmt::format("sum{0} relu{0}", i), fmt::format("sum{}", i + 1));
        }
        return write_model(scratch, "N 3 N N", body + node("GlobalAveragePool", "sum200", "y"), 13,
                           R"({"preprocessing": {"size": 16, "preset": "0..1"}})");
    }
    std::string cell(const std::string& name) const {
        return fmt::format("graph.{}", scene().model().find_layer(name));
    }
};

TEST_P(OwnModelWindow, ABareModelIsAskedAboutOnceAndTheAnswerIsSaved) {
    open("lenet5");
    const Path model = write_model(scratch, "1 3 8 8", node("GlobalAveragePool", "x", "y"));
    write_png(scratch / "red.png", {1, 1, 3, {255, 0, 0}});
    drop(model);
    drop(scratch / "red.png");
    EXPECT_FALSE(shows("class.0"));
    EXPECT_EQ(scene().prompt->choices[1].top[0].index, 2);  // Red, in Caffe's order.
    click("prompt.2");
    EXPECT_TRUE(shows("class.0"));
    EXPECT_NEAR(scene().top[0].probability, std::numbers::e / (std::numbers::e + 2), 1e-6);
    EXPECT_EQ(load_input(scratch / "red.png", load_model(model)).values[0], 1);
}

TEST_P(OwnModelWindow, AnUntickedAnswerWritesNothingAndAViewKeepsItsOtherFields) {
    write_model(scratch, "1 3 8 8", node("Relu", "x", "a") + node("GlobalAveragePool", "a", "y"));
    open("lenet5");
    drop(
        scratch.write("a.convview", R"({"format": 1, "views": [{"model": "model.onnx", "layer": "x",
        "channel": 2, "class": 1, "view": "overlay", "changes": [{"layer": "a", "channel": 0, "factor": 0}]}]})"));
    click("prompt.save");
    click("prompt.0");
    EXPECT_EQ(std::tuple(layer(), workspace->selection.channel(), workspace->selection.class_index),
              std::tuple("x", 2, 1));
    EXPECT_EQ(workspace->settings.view, "overlay");
    EXPECT_EQ(scene().edits.ablations.size(), 1);
    EXPECT_FALSE(std::filesystem::exists(scratch / "model.convscope.json"));
}

TEST_P(OwnModelWindow, ASmallGreyModelIsAskedHowToFrameOnlyAnotherSize) {
    open(write_model(scratch, "1 1 28 28", node("Flatten", "x", "y"), 13, kUnitRange));
    EXPECT_FALSE(shows("prompt"));
    drop(sample("digits/paper-2.jpg"));
    ASSERT_TRUE(shows("prompt.1"));
    click("prompt.0");
    EXPECT_EQ(scene().model().card.preprocessing.framing.fit, Fit::Digit);
}

TEST_P(OwnModelWindow, ADeepPictureWithNoRangeIsAskedAbout) {
    open(write_model(scratch, "1 1 1 2", node("Neg", "x", "y"), 13, kUnitRange));
    drop(fixture("12-of-16-bits.png"));  // 819 and 4095
    click("prompt.2");
    EXPECT_TRUE(close_to(scene().fed->tensor().values, Floats{0.2F, 1}));
}

TEST_P(OwnModelWindow, WhatACropCutsAwayIsShown) {
    open(write_model(scratch, "1 3 8 8", node("Neg", "x", "y"), 13, kUnitRange));
    write_png(scratch / "wide.png", Image::black(40, 10, 3));
    drop(scratch / "wide.png");
    ASSERT_TRUE(shows("input.crop"));
    EXPECT_EQ(std::tuple(scene().cropped->kept.left, scene().cropped->kept.width),
              std::tuple(0.375F, 0.25F));
    click("input.crop");
    click("fit.stretch");
    EXPECT_FALSE(shows("input.crop"));
}

TEST_P(OwnModelWindow, TheSettingsChangeWhatIsFedAndCanBeSaved) {
    open("lenet5");
    const Path model = write_model(scratch, "N 3 N N", node("GlobalAveragePool", "x", "y"));
    drop(model);
    EXPECT_THAT(notice(), HasSubstr("224x224 is used"));
    click("prompt.settings");
    click("preset.raw");
    click("fit.stretch");
    click("settings.size");

    type("40x30");
    key("Return");
    EXPECT_EQ(scene().fed->tensor().shape, (Shape{1, 3, 30, 40}));
    EXPECT_GT(largest_finite_magnitude(scene().fed->tensor().values), 150);
    EXPECT_EQ(notice(), "");
    click("settings.save");
    EXPECT_EQ(load_model(model).card.preprocessing,
              (Preprocessing{{Fit::Stretch}, {0, 0, 0}, {1, 1, 1}}));
    click("settings.labels");
    // xdotool cannot type the accent in the scratch folder's name.
    const Path labels =
        std::filesystem::temp_directory_path() / fmt::format("rgb-{}.txt", getpid());
    write_file(labels, "red\ngreen\nblue\n");
    type(labels);
    key("Return");
    EXPECT_EQ(scene().model().label(scene().top[0].index), "red");
    std::filesystem::remove(labels);
    EXPECT_TRUE(shows("settings.save"));
}

TEST_P(OwnModelWindow, AnUnsupportedTailComesWithAnOffer) {
    open("lenet5");
    drop(write_model(scratch, "1 3 8 8",
                     node("Relu", "x", "a") + node("Tanh", "a", "b") + node("Unique", "b", "y")));
    EXPECT_THAT(notice(), HasSubstr("unsupported operators: Unique"));
    EXPECT_EQ(scene().model().name, "lenet5");
    click("notice.accept");
    EXPECT_EQ(scene().graph().tensor_count(), 3);
}

TEST_P(OwnModelWindow, TheGraphShowsBranchesAndFindsALayerAmongHundreds) {
    open(deep_model());
    key("Escape");
    key("6");
    EXPECT_GT(rect(cell("conv0")).top, rect(cell("sum0")).top);
    EXPECT_EQ(rect(cell("sum1")).top, rect(cell("sum0")).top);
    click(cell("conv1"));
    EXPECT_EQ(layer(), "conv1");
    EXPECT_FALSE(shows(cell("relu170")));
    key("ctrl+l");
    type("relu170");
    key("Return");
    EXPECT_EQ(layer(), "relu170");
    EXPECT_TRUE(rect("layer").contains(rect(cell("relu170")).centre()));
}

TEST_P(OwnModelWindow, EachNewPictureIsShownAndFedAsTheCommandLineFeedsIt) {
    // Rows of 7 pixels are no multiple of four bytes.
    open(write_model(scratch, "1 3 7 7", node("Neg", "x", "y"), 13, kUnitRange));
    for (const Rgb8 colour : {Rgb8{200, 40, 90}, Rgb8{10, 220, 130}}) {
        Image plain = Image::black(30, 20, 3);
        for (std::size_t i = 0; i < plain.samples.size(); ++i) plain.samples[i] = colour[i % 3];
        const Path file = scratch / (std::to_string(colour[0]) + ".png");
        write_png(file, plain);
        drop(file);
        EXPECT_EQ(pixel(rect("input.picture").centre()), colour);
        const Floats expected = load_input(file, scene().model()).values;
        EXPECT_TRUE(close_to(scene().snapshot->read(Graph::kInput).values, expected));
        EXPECT_TRUE(close_to(scene().fed->tensor().values, expected));
    }
}

TEST_P(OwnModelWindow, AnOutputThatIsAnImageIsShownAsOneBesideOtherOutputs) {
    const std::string body = node("Identity", "x", "copy") + node("GlobalAveragePool", "x", "y") +
                             "output { name: 'copy' }";
    open(write_model(scratch, "1 3 32 32", body, 13, kUnitRange));
    ASSERT_TRUE(shows("output.picture"));
    EXPECT_EQ(scene().output_picture->image, *scene().picture);
    click("output.next");
    EXPECT_EQ(scene().top.size(), 3);
    EXPECT_TRUE(shows("class.2"));
}

TEST_P(OwnModelWindow, AModelThatTakesNoPicturesOpensOnZeros) {
    open("lenet5");
    drop(write_model(scratch, "1 2 17328", node("Sigmoid", "x", "y")));
    EXPECT_EQ(layer(), "y");
    EXPECT_EQ(scene().snapshot->statistics(1)[1].mean, 0.5F);
    EXPECT_TRUE(shows("grid"));
}

TEST_P(OwnModelWindow, TheMenuDownloadsAModelAndOpensIt) {
    const LocalHub hub(model_file("lenet5"));
    open("lenet5");
    choose("model.download");
    click("hub.tiny");
    while (!workspace->downloader.running().empty()) settle();
    settle();
    EXPECT_EQ(scene().model().card.title, "Tiny");
}

INSTANTIATE_ON(OwnModelWindow, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
