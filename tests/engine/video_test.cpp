#include "engine/video/video.hpp"

#include <chrono>
#include <future>
#include <map>
#include <string>
#include <vector>

#include "engine/video/camera.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;

class VideoFile : public testing::Test {
protected:
    void SetUp() override {
        if (!is_installed("ffmpeg")) GTEST_SKIP() << "ffmpeg is not installed";
    }

    /// Ten frames of FFmpeg's test card, no two alike.
    Path make(const std::string& name, const std::string& size, std::vector<std::string> options) {
        options.insert(options.begin(),
                       {"ffmpeg", "-f", "lavfi", "-i", "testsrc=d=1:r=10:s=" + size});
        options.push_back(scratch / name);
        const Outcome outcome = run_process(options);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return scratch / name;
    }

    struct Played {
        std::vector<Image> frames;
        std::string failure;
    };

    /// Every frame, until there are `count` or it fails.
    static Played play(const Path& file, std::size_t count) {
        Played played;
        std::promise<Video*> made;
        std::promise<void> done;
        bool is_done = false;
        Video video(file, [&, self = made.get_future().share()] {
            if (is_done) return;
            if (auto frame = self.get()->take_frame()) played.frames.push_back(std::move(*frame));
            played.failure = self.get()->failure();
            is_done = played.frames.size() == count || !played.failure.empty();
            if (is_done) done.set_value();
        });
        made.set_value(&video);
        if (done.get_future().wait_for(std::chrono::seconds(60)) != std::future_status::ready)
            throw std::runtime_error("it gives neither frames nor a failure");
        return played;
    }

    Scratch scratch;
};

TEST_F(VideoFile, OneThatCannotBeDecodedFails) {
    std::string bytes = read_file(make("sound.mp4", "64x48", {"-c:v", "mpeg4"}));
    const std::size_t first = bytes.find("mdat") + 4;
    const std::size_t length = bytes.rfind("moov") - 4 - first;
    const Played played =
        play(scratch.write("blank.mp4", bytes.replace(first, length, length, '\0')), 1);
    EXPECT_THAT(played.failure, HasSubstr("FFmpeg cannot play it"));
    EXPECT_TRUE(played.frames.empty());
}

TEST_F(VideoFile, AVariableRateRepeatsNoFrameAndLoops) {
    const Path clip =
        make("uneven.mkv", "64x48",
             {"-vf", "settb=1/1000,setpts='N*40+mod(N*N*7,31)'", "-fps_mode", "passthrough",
              "-enc_time_base", "1/1000", "-r", "1000", "-c:v", "ffv1"});
    // The first frame comes twice: once to see that there is one.
    const std::vector<Image> frames = play(clip, 15).frames;
    ASSERT_EQ(frames.size(), 15);
    for (int i = 2; i < 15; ++i) EXPECT_FALSE(frames[i] == frames[i - 1]) << i;
    EXPECT_TRUE(frames[13] == frames[3]);
}

TEST_F(VideoFile, PixelsAreMadeSquare) {
    const auto size_of = [&](const std::string& stored, const std::string& aspect) {
        const Path clip =
            make(stored + ".mkv", stored, {"-vf", "setsar=" + aspect, "-c:v", "ffv1"});
        const Image frame = play(clip, 1).frames.at(0);
        return std::pair(frame.width, frame.height);
    };
    EXPECT_EQ(size_of("32x48", "2"), std::pair(64, 48));
    EXPECT_EQ(size_of("720x576", "64/45"), std::pair(640, 360));
    EXPECT_EQ(size_of("100x1280", "1"), std::pair(50, 640));
}

TEST(Camera, IsTheFirstDeviceThatCanCapture) {
    const Scratch scratch;
    constexpr auto kAll = V4L2_CAP_DEVICE_CAPS | V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_META_CAPTURE;
    const std::map<Path, v4l2_capability> devices{
        {"video1", {.capabilities = kAll, .device_caps = V4L2_CAP_META_CAPTURE}},
        {"video2", {.capabilities = V4L2_CAP_VIDEO_M2M | V4L2_CAP_VIDEO_CAPTURE}},
        {"video3", {.capabilities = kAll, .device_caps = V4L2_CAP_VIDEO_CAPTURE}},
        {"video10", {.capabilities = V4L2_CAP_VIDEO_CAPTURE}}};
    for (const auto& device : devices) scratch.write(device.first, "");
    scratch.write("video0", "");
    const auto ask = [&](const Path& device) {
        const auto found = devices.find(device.filename());
        return found == devices.end() ? capabilities_of(device) : found->second;
    };
    EXPECT_EQ(find_camera(scratch.path(), ask), scratch / "video3");
    EXPECT_THAT([&] { find_camera(scratch.path()); },
                testing::ThrowsMessage<MachineError>(HasSubstr("No camera was found")));
}

}  // namespace
}  // namespace convscope::test
