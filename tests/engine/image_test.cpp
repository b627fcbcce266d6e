#include <fmt/core.h>
#include <stb_image_write.h>

#include "engine/image/codecs/codec.hpp"
#include "engine/image/codecs/format.hpp"
#include "engine/image/preprocess.hpp"
#include "engine/image/transform.hpp"
#include "engine/model/input.hpp"
#include "tests/support/files.hpp"
#include "tests/support/images.hpp"

namespace convscope::test {
namespace {

TEST(Transform, CoverAgreesWithTorchvisionShrinkingAndEnlarging) {
    const Image photo = read_image(fixture("photo.png"));
    for (const int side : {24, 100}) {
        EXPECT_LE(largest_difference(cover(photo, side, side),
                                     read_image(fixture(fmt::format("crop-{}.png", side)))),
                  1);
    }
}

TEST(Transform, CoverTakesAnyShape) {
    for (const Image& image :
         {Image{1, 1, 1, {90}}, Image{5000, 1, 1, std::vector<std::uint8_t>(5000, 90)}}) {
        EXPECT_THAT(cover(image, 7, 9).samples,
                    testing::AllOf(testing::SizeIs(63), testing::Each(90)));
    }
}

TEST(Transform, GreyAgreesWithPillow) {
    EXPECT_LE(largest_difference(with_channels(read_image(fixture("photo.png")), 1),
                                 read_image(fixture("grey.png"))),
              1);
}

TEST(Codec, TurnsEveryExifOrientationUpright) {
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const std::string stem = fmt::format("orientation-{}", orientation);
        // JPEG decoders differ in their rounding.
        EXPECT_LE(largest_difference(read_image(fixture(stem + ".jpg")),
                                     read_image(fixture(stem + ".png"))),
                  3)
            << stem;
    }
}

TEST(Codec, LosslessFormatsAgreeWhateverTheFileIsCalled) {
    const Scratch scratch;
    const Image expected = read_image(fixture("small.ppm"));
    EXPECT_EQ(std::tuple(expected.width, expected.height), std::tuple(30, 20));
    for (const char* name : {"small.bmp", "small.tga"}) {
        EXPECT_EQ(read_image(scratch.copy(fixture(name), "misnamed.jpg")), expected) << name;
    }
}

TEST(Codec, RefusesATruncatedFileOfEveryFormat) {
    for (const char* name :
         {"small.bmp", "small.ppm", "small.tga", "small.gif", "small.jpg", "photo.png"}) {
        const std::string bytes = read_file(fixture(name));
        EXPECT_NO_THROW(decode_image(bytes)) << name;
        for (const std::size_t length : {bytes.size() / 2, bytes.size() * 9 / 10}) {
            EXPECT_THAT([&] { decode_image(bytes.substr(0, length)); }, refuses_with("truncated"))
                << name << length;
        }
    }
}

#define SKIP_WITHOUT_FALLBACK() \
    if (!has_fallback_decoder()) GTEST_SKIP() << "this build lacks ImageMagick"

TEST(Codec, WebpIsReadOrElseRefusedByName) {
    if (has_fallback_decoder()) {
        EXPECT_EQ(read_image(fixture("small.webp")).width, read_image(fixture("small.bmp")).width);
        return;
    }
    EXPECT_THAT([] { read_image(fixture("small.webp")); },
                refuses_with("small.webp: WebP is not supported"));
    EXPECT_THAT([] { read_image(fixture("small.tiff")); }, refuses_with("TIFF is not supported"));
    EXPECT_THAT([] { decode_image("P5 1 1 65535 ab"); }, refuses_with("16-bit PNM"));
}

TEST(Codec, AwkwardFormatsLookAsInPillowWhateverTheyAreCalled) {
    SKIP_WITHOUT_FALLBACK();
    const Scratch scratch;
    for (const std::string name : {"cmyk.jpg", "cmyk.tiff", "bits.pbm", "photo.avif", "photo.heic",
                                   "turned.png", "turned.tiff", "turned.webp"}) {
        const Image image = read_image(scratch.copy(fixture("pictures/" + name), name + ".gif"));
        EXPECT_LE(largest_difference(with_channels(image, 3),
                                     read_image(fixture("pictures/" + name + ".seen.png"))),
                  3)
            << name;
    }
}

TEST(Codec, SixteenBitGreyIsARamp) {
    SKIP_WITHOUT_FALLBACK();
    for (const char* name : {"ramp-16.png", "ramp-16.pgm", "ramp-16.tiff"}) {
        const Image ramp = with_channels(read_image(fixture(name)), 1);
        ASSERT_EQ(ramp.samples.size(), 256);
        for (int i = 0; i < 256; ++i) EXPECT_EQ(ramp.samples[i], i) << name;
    }
}

TEST(Codec, PnmSamplesAreScaledFromTheirOwnMaximum) {
    SKIP_WITHOUT_FALLBACK();
    EXPECT_THAT(decode_image("P2 3 1 # comment\n15 0 5 15\n").samples,
                testing::ElementsAre(0, 85, 255));
    EXPECT_THAT(decode_image("P5\n# 255\n2 1 3\n\1\3").samples, testing::ElementsAre(85, 255));
}

TEST(Codec, TheFallbackRefusesTruncatedFilesToo) {
    SKIP_WITHOUT_FALLBACK();
    for (const char* name : {"small.webp", "small.tiff", "ramp-16.pgm", "pictures/bits.pbm",
                             "pictures/photo.heic", "pictures/photo.avif"}) {
        const std::string bytes = read_file(fixture(name));
        EXPECT_THAT([&] { decode_image(bytes.substr(0, bytes.size() * 3 / 4)); },
                    refuses_with("truncated"))
            << name;
    }
}

TEST(Codec, EveryValidSharedPictureOpensAndNoInvalidOne) {
    SKIP_WITHOUT_FALLBACK();
    const Path root = outside_data("images");
    SKIP_IF_ABSENT(root);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
        const Path& file = entry.path();
        if (!looks_like_input(file)) continue;
        if (file.parent_path().filename() == "pngsuite" &&
            file.filename().native().starts_with('x')) {
            EXPECT_THROW(read_image(file), InputError) << file;
        } else {
            EXPECT_NO_THROW(read_image(file)) << file;
        }
    }
    EXPECT_EQ(read_image(root / "pnm/hopper_1bit_plain.pbm"),
              read_image(root / "pnm/hopper_1bit.pbm"));
    EXPECT_EQ(read_image(root / "tiff/hopper_lzw.tif"), read_image(root / "tiff/hopper.tif"));
}

TEST(Transform, StretchAndFitAgreeWithPillow) {
    const Image photo = read_image(fixture("photo.png"));
    const auto prepared = [&](Fit fit, const Shape& shape) {
        const Preprocessing steps{{fit}, {0, 0, 0}, {1, 1, 1}};
        return fed_picture(preprocess(photo, steps, shape), steps);
    };
    EXPECT_LE(largest_difference(prepared(Fit::Stretch, {1, 3, 70, 40}),
                                 read_image(fixture("stretch-40x70.png"))),
              1);
    EXPECT_LE(
        largest_difference(prepared(Fit::Whole, {1, 3, 30, 30}), read_image(fixture("fit-30.png"))),
        1);
}

TEST(Codec, RefusesTooManyPixelsFromTheHeaderAlone) {
    EXPECT_THAT([] { decode_image("P5 20000 20000 255 a"); },
                refuses_with("limit of 250 megapixels"));
}

TEST(Codec, AnAlphaChannelOfOnlyZerosIsIgnored) {
    const Scratch scratch;
    const std::array<std::uint8_t, 4> grey_and_alpha{40, 0, 90, 0};
    stbi_write_png((scratch / "a.png").c_str(), 2, 1, 2, grey_and_alpha.data(), 0);
    EXPECT_THAT(read_image(scratch / "a.png").samples, testing::ElementsAre(40, 90));
}

TEST(Codec, TransparencyIsFilledSoThatTheDrawingShows) {
    const Scratch scratch;
    for (const std::uint8_t ink : {0, 255}) {
        const std::array<std::uint8_t, 4> grey_and_alpha{ink, 255, ink, 0};
        stbi_write_png((scratch / "a.png").c_str(), 2, 1, 2, grey_and_alpha.data(), 0);
        EXPECT_THAT(read_image(scratch / "a.png").samples, testing::ElementsAre(ink, 255 - ink));
    }
}

}  // namespace
}  // namespace convscope::test
