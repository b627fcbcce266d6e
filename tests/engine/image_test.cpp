#include <fmt/core.h>
#include <stb_image_write.h>

#include "engine/image/codec.hpp"
#include "engine/image/transform.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

int largest_difference(const Image& a, const Image& b) {
    if (a.width != b.width || a.height != b.height || a.channels != b.channels) return 256;
    int largest = 0;
    for (std::size_t i = 0; i < a.samples.size(); ++i)
        largest = std::max(largest, std::abs(a.samples[i] - b.samples[i]));
    return largest;
}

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

TEST(Codec, NamesTheFormatsThatItLacks) {
    EXPECT_THAT([] { read_image(fixture("small.webp")); },
                refuses_with("small.webp: WebP is not supported"));
    EXPECT_THAT([] { read_image(fixture("small.tiff")); }, refuses_with("TIFF is not supported"));
    EXPECT_THAT([] { decode_image("P5 1 1 65535 ab"); }, refuses_with("16-bit PNM"));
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
