// The files are from tools/make_test_pictures.py: a ramp of 0 to 1,023, stored in many ways.
#include <future>
#include <string>
#include <vector>

#include <stb_image_write.h>
#include <zlib.h>

#include "engine/image/codecs/codec.hpp"
#include "engine/image/codecs/format.hpp"
#include "engine/io/idx.hpp"
#include "tests/support/files.hpp"
#include "tests/support/images.hpp"

namespace convscope::test {
namespace {

using namespace std::string_literals;

class StoredPictures : public testing::Test {
protected:
    void SetUp() override {
        if (!has_fallback_decoder()) GTEST_SKIP() << "this build lacks ImageMagick";
    }

    static Path stored(const std::string& name) { return fixture("pictures/stored/" + name); }

    static void expect_ramp(const Image& image, double black = 0, double white = 255) {
        ASSERT_EQ(image.deep_samples.size(), 1024 * image.channels);
        for (int i = 0; i < std::ssize(image.deep_samples); ++i) {
            const int pixel = i / image.channels;
            const double level = std::clamp(black + (white - black) * pixel / 1023, 0.0, 255.0);
            ASSERT_NEAR(image.deep_samples[i], level, 1e-3) << i;
            ASSERT_NEAR(image.samples[i], level, 0.501) << i;
        }
    }
};

TEST_F(StoredPictures, OneThatStatesNoRangeNeedsOne) {
    const std::vector<std::pair<std::string, SampleRange>> files{
        {"float.tif", {200, 1734.5}},
        {"half.tif", {0, 1023}},
        {"double.tif", {1e9, 1e9 + 255.75}},
        {"int32.tif", {1 << 30, (1 << 30) + 1023}},
        {"signed.tif", {-1000, 23}},
        {"planes.tif", {0, 1023}},
        {"low.png", {0, 1023}},
        {"low.jp2", {0, 1023}},
        {"signed.j2k", {-1000, 23}}};
    for (const auto& [name, range] : files) {
        SCOPED_TRACE(name);
        const Path file = stored(name);
        EXPECT_THAT([&] { read_image(file); }, testing::Throws<UnstatedRange>(testing::AllOf(
                                                   testing::Property(&UnstatedRange::found, range),
                                                   testing::Property(&UnstatedRange::file, file))));
        EXPECT_THAT([&] { read_image(file); }, refuses_with("--sample-range"));
        expect_ramp(read_image(file, range));
        expect_ramp(read_image(file, SampleRange::each()));
    }
    expect_ramp(read_image(stored("low.png"), SampleRange{100, 355}), -100, 923);
}

TEST_F(StoredPictures, AStatedRangeIsUsedWhateverIsGiven) {
    for (const char* name :
         {"packed.tif", "max-tag.tif", "range-tags.tif", "ten-bits.j2k", "ten-bits.avif"}) {
        SCOPED_TRACE(name);
        expect_ramp(read_image(stored(name)));
        expect_ramp(read_image(stored(name), SampleRange{0, 9999}));
    }
}

TEST_F(StoredPictures, FloatsWithinOneAreAsTheyAreAndNanIsRefused) {
    expect_ramp(read_image(stored("unit.tif")));
    expect_ramp(read_image(stored("white-is-zero.tif")));
    expect_ramp(read_image(stored("unit.tif"), SampleRange{0, 5}), 0, 51);
    EXPECT_THAT([] { read_image(stored("nan.tif")); }, refuses_with("NaN"));
}

TEST_F(StoredPictures, SixteenBitsAreKeptAndTurnedUpright) {
    expect_ramp(read_image(stored("scan.png")), 30720 / 257.0, (30720 + 4 * 1023) / 257.0);
    EXPECT_THAT(read_image(stored("rgb.png"), SampleRange{0, 9}).deep_samples, testing::IsEmpty());
}

TEST_F(StoredPictures, APnmRunsToItsOwnMaximum) {
    EXPECT_THAT(decode_image("P5 2 1 200\n\x28\xC8").samples, testing::ElementsAre(51, 255));
    EXPECT_THAT(decode_image("P5 2 1 40000\n\x1F\x40\x9C\x40").samples,
                testing::ElementsAre(51, 255));
    EXPECT_THAT([] { decode_image("P5 1 1 65535\n\x0F\xFF"); }, refuses_with("--sample-range"));
    EXPECT_THAT(decode_image("P5 1 1 65535\n\x10\x10").samples, testing::ElementsAre(16));
}

TEST_F(StoredPictures, OnlyABandThatIsAlphaIsTakenForAlpha) {
    for (const char* name : {"fourth-band.tif", "fifth-band.tif"})
        EXPECT_EQ(read_image(stored(name)), read_image(stored("rgb.png"))) << name;
    for (const char* name : {"premultiplied.tif", "untagged-alpha.tif"}) {
        EXPECT_LE(largest_difference(read_image(stored(name)), read_image(stored("on-white.png"))),
                  1)
            << name;
    }
    EXPECT_THAT([] { read_image(stored("unnamed-bands.tif")); }, refuses_with("has 4 bands"));
}

TEST_F(StoredPictures, ABareJpeg2000CodestreamIsRead) {
    EXPECT_EQ(read_image(stored("rgb.j2k")), read_image(stored("rgb.png")));
}

TEST_F(StoredPictures, TheOrientationIsFoundInXmpAndInRawProfiles) {
    for (const char* name : {"turned-profile.png", "turned-profile-zipped.png", "turned-xmp.png",
                             "turned-xmp.webp", "turned-xmp.tif"})
        EXPECT_EQ(read_image(stored(name)), read_image(stored("rgb.png"))) << name;
}

TEST_F(StoredPictures, TwelveLargeOnesAreReadAtOnce) {
    for (const char* name : {"large-grey.tif", "large-palette.tif"}) {
        std::vector<std::future<int>> widths(12);
        for (auto& width : widths)
            width = std::async(std::launch::async, [=] { return read_image(stored(name)).width; });
        for (auto& width : widths) EXPECT_EQ(width.get(), 6000) << name;
    }
}

std::string segment(char marker, const std::string& data) {
    return "\xFF"s + marker + '\0' + static_cast<char>(data.size() + 2) + data;
}

std::string with_inserted(std::string jpeg, std::string_view before, const std::string& bytes) {
    return jpeg.insert(jpeg.find(before), bytes);
}

TEST_F(StoredPictures, AnIrregularJpegIsReadUnlessItIsTruncated) {
    // Pillow wrote it with the standard Huffman tables, just before the scan.
    const std::string plain = read_file(fixture("small.jpg"));
    const std::string frame =
        plain.substr(0, plain.find("\xFF\xC4")) + plain.substr(plain.find("\xFF\xDA"));
    for (const std::string& jpeg : {frame, with_inserted(plain, "\xFF\xDA", "\0\0"s),
                                    with_inserted(frame, "\xFF\xC0", "stray")}) {
        EXPECT_LE(largest_difference(decode_image(jpeg), decode_image(plain)), 3);
        const std::string cut = jpeg.substr(0, jpeg.size() - 40);
        EXPECT_THAT([&] { decode_image(cut); }, refuses_with("truncated"));
        EXPECT_THAT([&] { decode_image(cut + "\xFF\xD9"); }, refuses_with("truncated"));
    }
}

TEST(JpegOrientation, ExifIsFoundAnywhereAndXmpServesWhereItSaysNothing) {
    const auto xmp = [](char value) {
        return segment('\xE1',
                       "http://ns.adobe.com/xap/1.0/\0<a tiff:Orientation='"s + value + "'/>");
    };
    const std::string turned = read_file(fixture("orientation-6.jpg"));
    const Image upright = read_image(fixture("orientation-6.png"));
    for (const std::string& first : {segment('\xFE', "note"), xmp('3')})
        EXPECT_LE(
            largest_difference(decode_image(with_inserted(turned, "\xFF\xE0", first)), upright), 3);
    const std::string no_exif = turned.substr(0, turned.find("\xFF\xE1")) + xmp('6') +
                                turned.substr(turned.find("\xFF\xDB"));
    EXPECT_LE(largest_difference(decode_image(no_exif), upright), 3);
}

TEST(Transparency, AFewDarkMarksDoNotChangeTheGround) {
    const Scratch scratch;
    const auto ground_with = [&](int light, int dark) {
        std::vector<std::uint8_t> grey_and_alpha;
        for (int i = 0; i < 400; ++i) {
            grey_and_alpha.push_back(i < light ? 255 : 0);
            grey_and_alpha.push_back(i < light + dark ? 255 : 0);
        }
        stbi_write_png((scratch / "a.png").c_str(), 20, 20, 2, grey_and_alpha.data(), 0);
        return read_image(scratch / "a.png").samples.back();
    };
    EXPECT_EQ(ground_with(40, 1), 0);
    EXPECT_EQ(ground_with(300, 2), 0);
    EXPECT_EQ(ground_with(1, 10), 255);
    EXPECT_EQ(ground_with(350, 40), 255) << "ink on paper with clear corners";
}

TEST(LooksLikePicture, GoesByContentAndNeverThrows) {
    const Scratch scratch;
    for (const char* name : {"small.bmp", "small.ppm", "small.tga", "small.gif", "small.jpg",
                             "small.webp", "small.tiff", "photo.png", "pictures/photo.heic",
                             "pictures/photo.avif", "pictures/bits.pbm", "pictures/stored/rgb.j2k"})
        EXPECT_TRUE(
            looks_like_picture(scratch.copy(fixture(name), fixture(name).filename() += ".txt")))
            << name;
    for (const std::string& text : {""s, "BMI,age,height,weight\n22,30,170,64"s, "P1 was best\n"s,
                                    "\0\0\0\030ftypisom\0\0\0\0isommp41"s, std::string(99, '\0')})
        EXPECT_FALSE(looks_like_picture(scratch.write("a.png", text))) << text;
    for (const Path& path : {scratch.path(), scratch / "absent", fixture("small.onnx")})
        EXPECT_FALSE(looks_like_picture(path)) << path;
    EXPECT_TRUE(has_picture_extension("a.J2K"));
    EXPECT_FALSE(has_picture_extension("png"));
}

TEST(Idx, AGzippedFileMustPassItsChecksum) {
    const Scratch scratch;
    for (const int count : {3, 1 << 16, 1 << 22}) {
        std::string idx = "\0\0\x08\x01\0"s;
        for (const int shift : {16, 8, 0}) idx += static_cast<char>(count >> shift);
        idx.append(count, '\7');
        const auto zipped = [&](const std::string& bytes) {
            gzFile stream = gzopen((scratch / "a.gz").c_str(), "wb");
            gzwrite(stream, bytes.data(), bytes.size());
            gzclose(stream);
            return read_file(scratch / "a.gz");
        };
        const std::string sound = zipped(idx);
        EXPECT_EQ(read_idx(scratch / "a.gz").bytes.size(), count);
        std::string wrong_sum = sound;
        wrong_sum[sound.size() - 8] ^= 1;
        for (const std::string& bytes :
             {wrong_sum, sound.substr(0, sound.size() - 6), zipped(idx + "more")})
            EXPECT_THROW(read_idx(scratch.write("b.gz", bytes)), InputError) << count;
    }
}

}  // namespace
}  // namespace convscope::test
