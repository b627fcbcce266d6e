#include "engine/runtime/picture_feed.hpp"

#include <fmt/core.h>

#include "engine/image/codecs/codec.hpp"
#include "engine/model/model.hpp"
#include "engine/runtime/runner.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/onnx_files.hpp"
#include "tests/support/values.hpp"

namespace convscope::test {
namespace {

class RunningPictures : public OnDevice {
protected:
    Runner runner_for(const MapLayout& layout) const {
        const std::string sizes =
            fmt::format("1 {} {} {}", layout.channels, layout.height, layout.width);
        return Runner(make_plan(
            load_model(write_model(scratch, sizes, node("Neg", "x", "y"))).graph, GetParam()));
    }
    static Runner::PicturePass feed(Runner& runner, const Image& image,
                                    const Preprocessing& steps) {
        const MapLayout layout = runner.plan().graph->tensors[Graph::kInput].layout();
        const Region region =
            region_fed(image, steps.framing, {layout.width, layout.height}).value();
        return runner.inspect(PictureFeed(image, region, steps, layout));
    }
    Image fitted(const Image& image, Fit fit, const MapLayout& layout) const {
        Runner runner = runner_for(layout);
        return feed(runner, image, {{fit}, {0, 0, 0}, {1, 1, 1}}).fitted;
    }

    const Scratch scratch;
    const Image photo = read_image(fixture("photo.png"));
};

TEST_P(RunningPictures, ResizingAgreesWithPillow) {
    for (const int side : {24, 100}) {
        EXPECT_LE(largest_difference(fitted(photo, Fit::Crop, {3, side, side}),
                                     read_image(fixture(fmt::format("crop-{}.png", side)))),
                  1);
    }
    EXPECT_LE(largest_difference(fitted(photo, Fit::Stretch, {3, 70, 40}),
                                 read_image(fixture("stretch-40x70.png"))),
              1);
    EXPECT_LE(largest_difference(fitted(photo, Fit::Stretch, {1, photo.height, photo.width}),
                                 read_image(fixture("grey.png"))),
              1);
}

TEST_P(RunningPictures, OtherFiltersAndAResizeAgreeWithTheirLibraries) {
    const auto fed = [&](const Framing& framing, const MapLayout& layout) {
        Runner runner = runner_for(layout);
        return feed(runner, photo, {framing, {0, 0, 0}, {1, 1, 1}}).fitted;
    };
    EXPECT_EQ(fed({.fit = Fit::Stretch, .interpolation = Interpolation::Nearest}, {3, 24, 24}),
              read_image(fixture("resized/nearest.png")));
    EXPECT_LE(largest_difference(
                  fed({.fit = Fit::Stretch, .interpolation = Interpolation::Linear}, {3, 24, 24}),
                  read_image(fixture("resized/linear.png"))),
              1);
    EXPECT_LE(largest_difference(fed({.resize = {{29, 29}}}, {3, 24, 24}),
                                 read_image(fixture("resized/bilinear-29.png"))),
              1);
}

TEST_P(RunningPictures, ALargePictureShrinksAsOnTheHost) {
    const Image large = cover(photo, 1301, 900);
    EXPECT_LE(largest_difference(fitted(large, Fit::Crop, {3, 20, 24}), cover(large, 24, 20)), 1);
}

TEST_P(RunningPictures, AnyShapeIsTaken) {
    for (const auto& [width, height] : {std::pair(1, 1), std::pair(5000, 1), std::pair(2, 3000)}) {
        const Image grey{width, height, 1,
                         std::vector<std::uint8_t>(std::size_t{1} * width * height, 90)};
        for (const Fit fit : {Fit::Crop, Fit::Stretch}) {
            EXPECT_THAT(fitted(grey, fit, {3, 9, 7}).samples,
                        testing::AllOf(testing::SizeIs(189), testing::Each(90)));
        }
    }
}

TEST_P(RunningPictures, ThePassTakesNormalisedValuesInTheModelsOrder) {
    const Image pair{2, 1, 3, {10, 20, 30, 50, 60, 70}};
    Runner runner = runner_for({3, 1, 2});
    const Preprocessing steps{{}, {30, 0, 10}, {2, 10, 4}, ChannelOrder::Bgr};
    const Runner::PicturePass pass = feed(runner, pair, steps);
    feed(runner, photo, steps);  // A later, larger picture must not disturb it.
    EXPECT_EQ(pass.fitted, pair);
    EXPECT_EQ(pass.snapshot->read(Graph::kInput).values, (Floats{0, 20, 2, 6, 0, 10}));
    EXPECT_EQ(pass.snapshot->read(1).values, (Floats{0, -20, -2, -6, 0, -10}));
}

INSTANTIATE_ON(RunningPictures, DeviceKind::Cpu, DeviceKind::Cuda);

}  // namespace
}  // namespace convscope::test
