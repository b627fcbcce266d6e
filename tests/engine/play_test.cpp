#include <future>

#include "engine/augmentation/sweep.hpp"
#include "engine/image/drawing.hpp"
#include "engine/image/preprocess.hpp"
#include "engine/model/input.hpp"
#include "engine/model/predictions.hpp"
#include "engine/runtime/runner.hpp"
#include "engine/video/video.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

class Playing : public OnDevice {
protected:
    static Distortion only(DistortionKind knob, int amount) {
        Distortion distortion;
        distortion[knob] = amount;
        return distortion;
    }
    static int guess(const Model& model, const Tensor& input) {
        const auto pass = Runner(make_plan(model.graph, GetParam())).run(input.values);
        return top_predictions(pass->read(model.output()).values, model, 1)[0].index;
    }
};

TEST_P(Playing, ASevenDrawnHighInACornerIsStillASeven) {
    const Drawing drawing({{false, {{190, 15}, {265, 15}, {220, 110}}}});
    for (const char* name : {"lenet5", "lenet-simard", "lenet-residual"}) {
        const Model model = load_model(name);
        EXPECT_EQ(guess(model, preprocess(drawing.picture(), model.card.preprocessing,
                                          model.input().layout().as_picture())),
                  7)
            << name;
    }
}

TEST_P(Playing, ShiftsAndTurnsMoveThePixels) {
    Distorter distorter(load_model("lenet5"), GetParam());
    Tensor dot{{1, 1, 28, 28}, Floats(784, 0.0F)};
    dot.values[5 * 28 + 9] = 1;
    const auto place_after = [&](DistortionKind knob, int amount) {
        const Floats values = distorter.apply(dot, only(knob, amount)).values;
        EXPECT_NEAR(std::ranges::max(values), 1, 1e-4);
        return std::ranges::max_element(values) - values.begin();
    };
    EXPECT_EQ(place_after(DistortionKind::ShiftX, 3), 5 * 28 + 12);
    EXPECT_EQ(place_after(DistortionKind::ShiftY, -2), 3 * 28 + 9);
    EXPECT_EQ(place_after(DistortionKind::Rotate, 90), 9 * 28 + 22);
    // A Gaussian of deviation 1 keeps 1 / (2 pi) at its centre.
    EXPECT_NEAR(distorter.apply(dot, only(DistortionKind::Blur, 10)).values[5 * 28 + 9], 0.159,
                1e-3);
}

TEST_P(Playing, TheNudgeFoolsTheNetworkWhereNoiseOfItsSizeDoesNot) {
    Distorter distorter(load_model("lenet5"), GetParam());
    const Tensor seven = load_input(sample("digits/7.png"), distorter.model());
    const Tensor nudged = distorter.apply(seven, only(DistortionKind::Adversarial, 50));
    for (int i = 0; i < 784; ++i)
        ASSERT_LE(std::abs(nudged.values[i] - seven.values[i]), 50.01F / 255);
    EXPECT_NE(guess(distorter.model(), nudged), 7);
    EXPECT_EQ(guess(distorter.model(), distorter.apply(seven, only(DistortionKind::Noise, 50))), 7);
}

TEST_P(Playing, ASmallShiftChangesTheFirstLayerFarMoreThanTheLast) {
    Distorter distorter(load_model("lenet5"), GetParam());
    Sweep sweep(distorter, load_input(sample("digits/7.png"), distorter.model()), {},
                DistortionKind::ShiftX);
    while (sweep.advance()) {
    }
    const auto at = [&](int amount) {
        return std::ranges::find(sweep.points(), amount, &SweepPoint::amount)->changes;
    };
    EXPECT_THAT(at(0), testing::Each(0));
    EXPECT_GT(at(2).front(), 3 * at(2).back());
}

TEST_P(Playing, ASweepIsOfTheCoveredInputAndTheAblatedNetwork) {
    Distorter distorter(load_model("lenet5"), GetParam());
    const Model& model = distorter.model();
    const Tensor seven = load_input(sample("digits/7.png"), model);
    const std::vector<Ablation> ablations{{model.find_layer("relu1"), 3, 0}};
    Sweep sweep(distorter, seven, {}, DistortionKind::Noise, kernels::Square{0, 0, 14}, ablations);
    sweep.advance();

    Floats hidden = seven.values;
    for (int y = 0; y < 14; ++y) std::fill_n(hidden.begin() + 28 * y, 14, 0.0F);
    const auto pass = Runner(make_plan(model.graph, GetParam())).inspect(hidden, ablations);
    EXPECT_THAT(sweep.points().front().output,
                testing::Pointwise(testing::FloatNear(1e-4), pass->read(model.output()).values));
}

INSTANTIATE_ON(Playing, DeviceKind::Cpu, DeviceKind::Cuda);

TEST(Drawing, TheEraserLeavesBlankPaper) {
    const Stroke line{false, {{50, 50}, {90, 50}}};
    EXPECT_EQ(*Drawing({line}).picture().at(70, 50), 0);
    EXPECT_TRUE(Drawing({line, {true, line.points}}).is_blank());
}

TEST(Video, FramesThatNobodyTakesAreDroppedWhateverTheFileIsCalled) {
    if (!is_installed("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed";
    const Scratch scratch;
    std::string clip = "YUV4MPEG2 W16 H8 F100:1 Cmono\n";
    for (int i = 0; i < 20; ++i) clip += "FRAME\n" + std::string(128, '\xff');
    std::promise<void> fifth;
    int news = 0;
    Video video(scratch.write("-i concat:a|b %d.y4m", clip), [&] {
        if (++news == 5) fifth.set_value();
    });
    ASSERT_EQ(fifth.get_future().wait_for(std::chrono::seconds(60)), std::future_status::ready)
        << video.failure();
    EXPECT_GE(video.frames_dropped(), 4);
    const Image frame = video.take_frame().value();
    EXPECT_EQ(frame.width, 16);
    EXPECT_EQ(*frame.at(3, 3), 255);
}

}  // namespace
}  // namespace convscope::test
