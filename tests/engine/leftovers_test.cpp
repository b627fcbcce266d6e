// What the program leaves on the machine: its folders, and no processes.
#include <array>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <thread>

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/base/assets.hpp"
#include "engine/video/video.hpp"
#include "tests/support/local_hub.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

namespace fs = std::filesystem;

fs::perms mode_of(const Path& path) {
    return fs::status(path).permissions();
}

TEST(OwnFolders, AreMadeForTheUserAlone) {
    const LocalHub hub(model_file("lenet5"));
    const Scratch scratch;
    const std::string cache = "XDG_CACHE_HOME=" + (scratch / "new").string();
    EXPECT_EQ(convscope({"--download", "tiny"}, {cache}).status, 0);
    EXPECT_EQ(convscope({"--model", "lenet5", "--explain", "top9", "--device", "cpu", "--out",
                         scratch / "top.png"},
                        {cache})
                  .status,
              0);
    for (const char* folder :
         {"new", "new/convscope", "new/convscope/models", "new/convscope/top9"})
        EXPECT_EQ(mode_of(scratch / folder), fs::perms::owner_all) << folder;
}

TEST(OwnFolders, AreClosedIfTheyWereOpenButNotThoseAboveOrBehindALink) {
    const PrivateCache cache;
    const Path own = cache.folder / "convscope";
    const Path team = cache.folder / "team";
    constexpr auto kOpen = static_cast<fs::perms>(0755);
    for (const Path& folder : {cache.folder.path(), own, own / "top9", team}) {
        fs::create_directories(folder);
        fs::permissions(folder, kOpen);
    }
    fs::create_directory_symlink(team, own / "models");
    ASSERT_EQ(cache_folder(), own);
    EXPECT_EQ(mode_of(own), fs::perms::owner_all);
    EXPECT_EQ(mode_of(own / "top9"), fs::perms::owner_all);
    EXPECT_EQ(mode_of(cache.folder.path()), kOpen);
    EXPECT_EQ(mode_of(team), kOpen);
}

/// An FFmpeg that writes no frames, as on a stalled camera, and so never meets a broken pipe. It
/// writes one byte to `signs`, and holds that pipe open for as long as it lives.
class StalledFfmpeg : public testing::Test {
protected:
    void SetUp() override {
        ASSERT_EQ(pipe(signs.data()), 0);
        const Path program = scratch.write(
            "ffmpeg", fmt::format("#!/bin/sh\necho >/dev/fd/{}\nexec sleep 60\n", signs[1]));
        fs::permissions(program, fs::perms::owner_all);
        setenv("PATH", (scratch.path().string() + ":" + path).c_str(), 1);
    }
    void TearDown() override {
        setenv("PATH", path.c_str(), 1);
        close(signs[0]);
    }

    /// Waits until the probe and the player have started.
    void await_both() const {
        close(signs[1]);
        char sign = 0;
        for (int i = 0; i < 2; ++i) ASSERT_EQ(read(signs[0], &sign, 1), 1);
    }
    bool end_within(int milliseconds) const {
        pollfd watched{signs[0], POLLIN, 0};
        return poll(&watched, 1, milliseconds) == 1;
    }

    Scratch scratch;
    Path clip = scratch.write("clip.mp4", "frames");
    std::string path = std::getenv("PATH");
    std::array<int, 2> signs{};
};

TEST_F(StalledFfmpeg, EndsWhenTheProgramIsKilled) {
    const pid_t program = fork();
    if (program == 0) {
        const Video video(clip, [] {});
        pause();
        std::_Exit(1);
    }
    await_both();
    EXPECT_FALSE(end_within(0));
    kill(program, SIGKILL);
    waitpid(program, nullptr, 0);
    EXPECT_TRUE(end_within(20'000));
}

TEST_F(StalledFfmpeg, OutlivesTheThreadThatStartedItButNotItsVideo) {
    std::unique_ptr<Video> video;
    std::thread([&] {
        video = std::make_unique<Video>(clip, [] {});
        await_both();
    }).join();
    EXPECT_FALSE(end_within(300));
    video.reset();
    EXPECT_TRUE(end_within(0));
}

}  // namespace
}  // namespace convscope::test
