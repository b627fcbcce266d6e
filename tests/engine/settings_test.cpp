#include <fmt/format.h>

#include "engine/image/codecs/codec.hpp"
#include "engine/model/card/card.hpp"
#include "engine/model/input.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Settings : public testing::Test {
protected:
    /// It gives the mean of each channel.
    Path write(const std::string& input, const std::string& card = "") {
        return write_model(scratch, input, node("GlobalAveragePool", "x", "y"), 13, card);
    }
    Floats fed(const Model& model, const Image& image) {
        write_png(scratch / "a.png", image);
        return load_input(scratch / "a.png", model).values;
    }

    Scratch scratch;
    const Image pixel{1, 1, 3, {255, 51, 0}};
};

TEST_F(Settings, EachPresetGivesItsPublishedNumbers) {
    const std::map<std::string, Floats> expected{
        {"torchvision", {(1 - 0.485F) / 0.229F, (0.2F - 0.456F) / 0.224F, -0.406F / 0.225F}},
        {"caffe", {-103.939F, 51 - 116.779F, 255 - 123.68F}},
        {"0..1", {1, 0.2F, 0}},
        {"-1..1", {1, -0.6F, -1}},
        {"raw", {255, 51, 0}}};
    for (const auto& [name, values] : expected) {
        const Model model = load_model(write("1 3 1 1"), {.preset = name});
        EXPECT_TRUE(close_to(fed(model, pixel), values)) << name;
        EXPECT_EQ(fed_picture({{1, 3, 1, 1}, values}, model.card.preprocessing), pixel) << name;
    }
}

TEST_F(Settings, ColourAndGreyAreConvertedEitherWay) {
    // Luma: 0.299 * 255 + 0.587 * 51
    EXPECT_THAT(fed(load_model(write("1 1 1 1"), {.preset = "raw"}), pixel), ElementsAre(106));
    EXPECT_THAT(fed(load_model(write("1 3 1 1"), {.preset = "raw"}), {1, 1, 1, {9}}),
                ElementsAre(9, 9, 9));
}

TEST_F(Settings, AnOblongInputIsNeitherSquaredNorSwapped) {
    const Model model = load_model(write("1 1 2 3"), {.preset = "raw"});
    EXPECT_THAT(fed(model, {3, 2, 1, {1, 2, 3, 4, 5, 6}}), ElementsAre(1, 2, 3, 4, 5, 6));
    EXPECT_THAT([&] { load_model(write("1 1 2 3"), {.size = {{2, 3}}}); },
                refuses_with("height is fixed at 2"));
}

TEST_F(Settings, AnOpenSizeHasADefaultThatIsStatedAndCanBeChanged) {
    const Model usual = load_model(write("N 3 N N"));
    EXPECT_EQ(usual.input().shape, (Shape{1, 3, 224, 224}));
    EXPECT_THAT(usual.warnings(), ElementsAre(HasSubstr("224x224 is used")));
    EXPECT_EQ(load_model(write("N 3 N N"), {.size = {{288, 64}}}).input().shape,
              (Shape{1, 3, 64, 288}));
    EXPECT_EQ(load_model(write("N N N 3"), {.size = {{288, 64}}}).input().shape,
              (Shape{1, 64, 288, 3}));
}

TEST_F(Settings, AnOpenSizeThatADenseLayerFixesIsFound) {
    const Path file = write_model(
        scratch, "N 1 N N",
        filled("w", "784 1", 784, 1) + node("Flatten", "x", "f") + node("MatMul", "f w", "y"));
    EXPECT_EQ(load_model(file).input().shape, (Shape{1, 1, 28, 28}));
}

TEST_F(Settings, FlagsOutrankTheCardBesideWhichOutranksTheOneWithin) {
    const Path file = write("1 3 1 1", R"({"format": 1, "title": "Inner", "output": "scores",
        "preprocessing": {"fit": "crop", "mean": [1, 1, 1], "deviation": [2, 2, 2]}})");
    scratch.write(
        "model.convscope.json",
        "\xEF\xBB\xBF{\"format\": 2,\r\n \"preprocessing\": {\"mean\": 5, \"order\": \"bgr\"}}");
    const Model model = load_model(file, {.deviation = {{10}}});
    EXPECT_EQ(model.card.title, "Inner");
    EXPECT_THAT(model.warnings(), IsEmpty());
    EXPECT_TRUE(close_to(fed(model, pixel), Floats{-0.5F, 4.6F, 25}));
}

TEST_F(Settings, AMisspeltFieldIsRefused) {
    scratch.write("model.convscope.json", R"({"preprocessing": {"std": 2}})");
    EXPECT_THAT(
        [&] { load_model(write("1 3 1 1")); },
        refuses_with("model.convscope.json: the model's card has the unknown field \"std\""));
}

TEST_F(Settings, WhatIsSavedOpensTheSame) {
    const Path file = write("N 3 N N");
    scratch.write("model.convscope.json", R"({"licence": "Mine"})");
    const Model chosen =
        load_model(file, {.fit = Fit::Whole,
                          .mean = {{0.1F, 2, 3}},
                          .deviation = {{7}},
                          .size = {{9, 7}},
                          .labels_file = scratch.write("na mes/é.txt", "a\nb\nc")});
    save_choices(chosen, chosen.settings_in_force());
    const Model again = load_model(file);
    EXPECT_EQ(again.card.preprocessing, chosen.card.preprocessing);
    EXPECT_EQ(std::tuple(again.input().shape, again.label(2), again.card.licence),
              std::tuple(Shape{1, 3, 7, 9}, "c", "Mine"));
    EXPECT_THAT(again.warnings(), IsEmpty());
}

TEST_F(Settings, EveryFieldOfACardSurvivesWriting) {
    const ModelSettings all{.fit = Fit::Pad,
                            .resize = {{28, 30}},
                            .interpolation = Interpolation::Lanczos,
                            .rounding = CropRounding::Down,
                            .sample_range = SampleRange{-0.5, 4095},
                            .output = OutputKind::Multilabel,
                            .labels = Labels{{"a", "b"}, {}, 1},
                            .labels_are_stored = true};
    EXPECT_EQ(parse_card(card_text(all, {}), {}), all);
}

TEST_F(Settings, ATextInputIsInterleavedSamplesHoweverItWasSaved) {
    const Model model = load_model(write("1 3 1 2"), {.preset = "raw"});
    for (const char* text : {"1\n2\n3\n4\n5.5\n6",
                             "\xEF\xBB\xBF"
                             "1.0\r\n2\r\n\r\n3\r\n4\r\n5.5e0\r\n6\r\n\r\n",
                             "1, 2, 3\n4, 5.5, 6\n"}) {
        EXPECT_THAT(load_input(scratch.write("in put.txt", text), model).values,
                    ElementsAre(1, 4, 2, 5.5, 3, 6));
    }
    EXPECT_THAT([&] { load_input(scratch.write("a.txt", "0 0.2 1 0.5 0 0"), model); },
                refuses_with("these go up to 1; multiply them by 255"));
    EXPECT_THAT([&] { load_input(scratch.write("a.txt", "1\n2\n"), model); },
                refuses_with("there are 2 numbers"));
    EXPECT_THAT([&] { load_input(scratch.write("a.txt", "1\n\nx\n"), model); },
                refuses_with("line 3: 'x' is not a number"));
}

TEST(TextInput, OfCudaZfnetHoldsItsPhotosPixels) {
    const Path folder = outside_data("zfnet-text");
    SKIP_IF_ABSENT(folder);
    const Model model = load_model("zfnet");
    EXPECT_TRUE(close_to(load_input(folder / "input-fish.txt", model).values,
                         load_input(folder / "fish.jpg", model).values, 0.05F));
}

class SideFile : public Settings {
protected:
    Model load(const std::string& location, const std::string& more = "") {
        const std::string weights = fmt::format(
            "initializer {{ name: 'w' data_type: 1 dims: 1 data_location: EXTERNAL external_data "
            "{{ key: 'location' value: '{}' }} {} }}",
            location, more);
        const Path file = write_model(scratch, "1 1", weights + node("Mul", "x w", "y"));
        return load_model(scratch.copy(file, fmt::format("folder/{}.onnx", ++copies_)));
    }

    const std::string three{"\0\0\x40\x40", 4};

private:
    int copies_ = 0;
};

TEST_F(SideFile, IsReadFromItsOffset) {
    scratch.write("folder/sub/w.bin", "ab" + three);
    const Model model = load("sub/w.bin", "external_data { key: 'offset' value: '2' }");
    EXPECT_THAT(model.graph->nodes[0].constants[1]->values, ElementsAre(3));
}

TEST_F(SideFile, IsRefusedByNameIfMissingShortOrElsewhere) {
    const Path outside = scratch.write("secret.bin", three);
    scratch.write("folder/short.bin", "ab");
    std::filesystem::create_symlink(outside, scratch / "folder/link.bin");
    EXPECT_THAT([&] { load("gone.bin"); }, refuses_with("'gone.bin' is missing"));
    EXPECT_THAT([&] { load("short.bin"); }, refuses_with("'short.bin' is truncated"));
    for (const std::string& name : {std::string("../secret.bin"), std::string("a/../../secret.bin"),
                                    std::string("link.bin"), outside.string()}) {
        EXPECT_THAT([&] { load(name); },
                    refuses_with("'" + name + "' lies outside the model's folder"));
    }
}

}  // namespace
}  // namespace convscope::test
