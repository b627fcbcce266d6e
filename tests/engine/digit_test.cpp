#include "engine/image/digit.hpp"

#include <random>

#include <fmt/core.h>

#include "engine/image/codecs/codec.hpp"
#include "engine/image/transform.hpp"
#include "engine/io/idx.hpp"
#include "engine/model/predictions.hpp"
#include "engine/runtime/runner.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

class Digits : public testing::Test {
protected:
    int read(const Image& picture) {
        const Tensor input = preprocess(picture, model_.card.preprocessing, model_.input().shape);
        return top_predictions(runner_.run(input.values)->read(model_.output()).values, model_,
                               1)[0]
            .index;
    }

    /// Dark ink on a page that is lit from the right, with grain and a speck of dirt.
    Image photographed(const Image& digit, int side, int left, int top) {
        const Image ink = cover(digit, side, side);
        Image page = Image::black(320, 240, 1);
        std::normal_distribution<double> grain(0, 3);
        for (int y = 0; y < page.height; ++y) {
            for (int x = 0; x < page.width; ++x) {
                const bool is_inside = x >= left && x < left + side && y >= top && y < top + side;
                const bool is_speck = x >= 300 && x < 303 && y >= 10 && y < 13;
                double darkness = is_inside ? *ink.at(x - left, y - top) / 255.0 : 0;
                if (is_speck) darkness = 1;
                *page.at(x, y) = std::lround(
                    std::max((130 + x * 0.3) * (1 - 0.75 * darkness) + grain(random_), 0.0));
            }
        }
        return page;
    }

private:
    Model model_ = load_model("lenet5");
    Runner runner_{make_plan(model_.graph, DeviceKind::Cpu)};
    std::mt19937 random_{1};  // NOLINT(cert-msc*,bugprone-random-*): the same pictures every time.
};

TEST_F(Digits, EachSampleIsReadOnPaperAndOnABlackboard) {
    for (int digit = 0; digit < 10; ++digit) {
        const Image mnist = read_image(sample(fmt::format("digits/{}.png", digit)));
        EXPECT_EQ(read(mnist), digit);
        Image page = photographed(mnist, 60 + 15 * digit, 5 + 8 * digit, 10);
        EXPECT_EQ(read(page), digit);
        for (std::uint8_t& sample : page.samples) sample = 255 - sample;
        EXPECT_EQ(read(page), digit);
    }
}

TEST_F(Digits, AHairlineSevenHighInACornerIsASeven) {
    Image page{500, 500, 1, std::vector<std::uint8_t>(250'000, 255)};
    for (int i = 0; i < 160; ++i)
        *page.at(10 + i * 100 / 160, 8) = *page.at(110 - i * 60 / 160, 8 + i) = 0;
    EXPECT_EQ(read(page), 7);
}

TEST_F(Digits, BlankPaperGivesABlankInput) {
    Image page = photographed(Image::black(28, 28, 1), 28, 0, 0);
    page = resample(page, {0, 20, 280, 220}, 280, 220);  // Without the speck.
    EXPECT_EQ(frame_digit(page, 28, 28), Image::black(28, 28, 1));
    EXPECT_EQ(frame_digit({1, 1, 1, {255}}, 28, 28), Image::black(28, 28, 1));
}

TEST_F(Digits, ABarIsBoxedTo20PixelsAndCentred) {
    Image page{100, 100, 1, std::vector<std::uint8_t>(10'000, 255)};
    for (int y = 5; y < 45; ++y) std::fill_n(page.at(70, y), 10, 0);
    Image expected = Image::black(28, 28, 1);
    for (int y = 4; y < 24; ++y) std::fill_n(expected.at(12, y), 5, 255);
    EXPECT_EQ(frame_digit(page, 28, 28), expected);
}

TEST_F(Digits, MnistTestDigitsSurviveBeingPhotographed) {
    SKIP_IF_ABSENT(outside_data("mnist"));
    const IdxArray images = read_idx(outside_data("mnist/t10k-images-idx3-ubyte.gz"));
    const IdxArray labels = read_idx(outside_data("mnist/t10k-labels-idx1-ubyte.gz"));
    int right = 0;
    for (int i = 0; i < 500; ++i) {
        const auto first = images.bytes.begin() + i * 784;
        const Image page =
            photographed({28, 28, 1, {first, first + 784}}, 50 + i % 150, i * 7 % 90, i * 3 % 40);
        right += read(page) == labels.bytes[i] ? 1 : 0;
    }
    EXPECT_GE(right, 490);
    RecordProperty("right_of_500", right);
}

}  // namespace
}  // namespace convscope::test
