// The pictures in tests/data/resized come from the libraries themselves.
#include <fmt/core.h>

#include "engine/image/codecs/codec.hpp"
#include "engine/model/input.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

auto asks_for(const std::string& words) {
    return testing::ThrowsMessage<UnstatedPreprocessing>(HasSubstr(words));
}

std::string metadata(const std::string& key, const std::string& value) {
    return fmt::format(R"(}} metadata_props {{ key: "{}" value: "{}" }} graph {{ )", key, value);
}

class StatedPreprocessing : public testing::Test {
protected:
    Model load(const std::string& input, const std::string& start = "",
               const ModelSettings& given = {}) {
        const bool has_start = start.find("output: 'in'") != std::string::npos;
        return load_model(
            write_model(scratch, input,
                        start + node("GlobalAveragePool", has_start ? "in" : "x", "y")),
            given);
    }
    Floats fed(const Model& model, const Image& image = {1, 1, 3, {255, 51, 0}}) {
        write_png(scratch / "a.png", image);
        return load_input(scratch / "a.png", model).values;
    }
    /// The largest difference in levels, for a model whose samples are fed as (sample - 51) / 102.
    static float levels_from(const std::string& picture, const Model& model, float mean = 51,
                             float deviation = 102) {
        const Floats values = load_input(fixture("photo.png"), model).values;
        const Image expected = read_image(fixture("resized") / picture);
        const std::size_t plane = values.size() / 3;
        float largest = values.size() == expected.samples.size() ? 0 : kInfinity;
        for (std::size_t i = 0; i < values.size() && largest < kInfinity; ++i)
            largest = std::max(largest, std::abs(values[i] * deviation + mean -
                                                 expected.samples[i % plane * 3 + i / plane]));
        return largest;
    }

    static constexpr float kOneLevel = 1.001F;
    Scratch scratch;
};

TEST_F(StatedPreprocessing, NothingIsGuessed) {
    EXPECT_THAT([&] { fed(load("1 3 1 1")); }, asks_for("--preset"));
    EXPECT_THAT([&] { fed(load("1 3 1 1", "", {.mean = {{104}}})); },
                asks_for("both --mean and --deviation"));
    EXPECT_THAT([&] { load_input(scratch.write("a.txt", "9 9 9"), load("1 3 1 1")); },
                asks_for("--preset"));
}

TEST_F(StatedPreprocessing, NumbersOnAnotherScaleAreAnsweredWithTheRightOnes) {
    const auto with = [&](const std::vector<float>& mean, const std::vector<float>& deviation) {
        return [=, this] { fed(load("1 3 1 1", "", {.mean = mean, .deviation = deviation})); };
    };
    EXPECT_THAT(with({0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}),
                asks_for("--mean 123.675,116.28,103.53 --deviation 58.395,57.12,57.375"));
    EXPECT_THAT(with({0.5F}, {1}), asks_for("--mean 127.5 --deviation 255"));
    EXPECT_THAT(with({127.5F}, {0.0078125F}), asks_for("--mean 127.5 --deviation 128"));
}

TEST_F(StatedPreprocessing, ScalingAtTheStartProvesTheRange) {
    const auto start = [](const char* first, const char* values, const char* second,
                          const char* factor) {
        return floats("a", "3 1 1", values) + floats("b", "1", factor) + node(first, "x a", "t") +
               node(second, "t b", "in");
    };
    EXPECT_TRUE(close_to(fed(load("1 3 1 1", start("Sub", ".485 .456 .406", "Div", ".225"))),
                         Floats{1, 0.2F, 0}));
    EXPECT_TRUE(
        close_to(fed(load("1 3 1 1", start("Mul", "2 2 2", "Sub", "1"))), Floats{1, 0.2F, 0}));
    EXPECT_THAT(fed(load("1 3 1 1", start("Div", "255 255 255", "Mul", "1"))),
                ElementsAre(255, 51, 0));
    EXPECT_THAT(fed(load("1 3 1 1", start("Sub", "104 117 123", "Mul", "1"))),
                ElementsAre(0, 51, 255));
    // Caffe's MobileNet scales what has had its mean taken off already.
    EXPECT_THAT([&] { fed(load("1 3 1 1", start("Mul", ".017 .017 .017", "Mul", "1"))); },
                asks_for("--preset"));
}

TEST_F(StatedPreprocessing, WindowsMlsMetadataGivesTheOrderAndTheRange) {
    const std::string bgr = metadata("Image.BitmapPixelFormat", "Bgr8");
    EXPECT_THAT(fed(load("1 3 1 1", bgr)), ElementsAre(0, 51, 255));
    EXPECT_TRUE(
        close_to(fed(load("1 3 1 1", bgr + metadata("Image.NominalPixelRange", "Normalized_1_1"))),
                 Floats{-1, -0.6F, 1}));
}

TEST_F(StatedPreprocessing, UltralyticsMetadataGivesTheSizeTheFitAndTheNames) {
    const std::string facts = metadata("author", "Ultralytics") + metadata("imgsz", "[24, 24]") +
                              metadata("names", R"({0: 'a', 1: \"b's\", 2: 'c'})");
    const Model classifier = load("N 3 N N", facts + metadata("task", "classify"));
    EXPECT_LE(levels_from("../crop-24.png", classifier, 0, 255), kOneLevel);
    EXPECT_EQ(classifier.label(1), "b's");
    EXPECT_LE(
        levels_from("letterbox.png", load("N 3 N N", facts + metadata("task", "detect")), 0, 255),
        kOneLevel);
}

TEST_F(StatedPreprocessing, TimmsConfigIsFollowed) {
    for (const std::string mode : {"center", "squash"}) {
        scratch.write(
            "config.json",
            fmt::format(
                R"({{"num_classes": 3, "pretrained_cfg": {{"input_size": [3, 24, 24], "interpolation": "bicubic",
            "crop_pct": 0.82, "crop_mode": "{}", "mean": [0.2, 0.2, 0.2], "std": [0.4, 0.4, 0.4]}}}})",
                mode));
        EXPECT_LE(levels_from("timm-" + mode + ".png", load("N 3 N N")), kOneLevel) << mode;
    }
    // With a neighbour there, a model of another size is not the one that is meant.
    scratch.write("neighbour.onnx", "");
    EXPECT_TRUE(load("1 3 8 8").unstated.values);
}

TEST_F(StatedPreprocessing, TransformersConfigIsFollowed) {
    const std::string values = R"("image_mean": [0.2, 0.2, 0.2], "image_std": [0.4, 0.4, 0.4]})";
    scratch.write("config.json", R"({"id2label": {"0": "a", "1": "b", "2": "c"}})");
    scratch.write(
        "preprocessor_config.json",
        R"({"feature_extractor_type": "ConvNextFeatureExtractor", "size": 24, "crop_pct": 0.875, "resample": 3, )" +
            values);
    EXPECT_LE(levels_from("convnext.png", load("N 3 N N")), kOneLevel);
    EXPECT_EQ(load("N 3 N N").label(2), "c");
    scratch.write("preprocessor_config.json",
                  R"({"size": {"height": 24, "width": 24}, "resample": 1, )" + values);
    EXPECT_LE(levels_from("lanczos.png", load("N 3 N N")), kOneLevel);
}

TEST_F(StatedPreprocessing, ASmallGreyInputTakesItsOwnSizeAsItIsAndAsksAboutAnyOther) {
    Image shirt = Image::black(28, 28, 1);
    std::fill_n(shirt.samples.begin(), 400, 150);
    const Model model = load("1 1 28 28", "", {.preset = "raw"});
    EXPECT_EQ(fed(model, shirt), Floats(shirt.samples.begin(), shirt.samples.end()));
    EXPECT_THAT([&] { fed(model); }, asks_for("--fit digit for handwriting, or --fit crop"));
    EXPECT_EQ(load("1 1 28 28", "", {.preset = "mnist"}).card.preprocessing.framing.fit,
              Fit::Digit);
    EXPECT_EQ(fed(load("1 1 33 33", "", {.preset = "raw"}))[0], 106);
}

TEST_F(StatedPreprocessing, SixteenBitsSurviveResizing) {
    const Path file = scratch.write("a.pgm", "P2\n2 1\n65535\n30001 30004\n");
    EXPECT_TRUE(close_to(
        load_input(file, load("1 1 1 1", "", {.fit = Fit::Stretch, .preset = "0..1"})).values,
        Floats{30002.5F / 65535}, 1e-6F));
}

}  // namespace
}  // namespace convscope::test
