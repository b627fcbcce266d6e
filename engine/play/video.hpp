// Live frames from a file or a camera, decoded by the ffmpeg program.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include <sys/types.h>

#include "engine/base/files.hpp"
#include "engine/image/image.hpp"

namespace convscope {

/// By its name: a video file, or a camera's device.
bool looks_like_video(const Path& path);

/// $CONVSCOPE_CAMERA, or the first /dev/video*. Throws a MachineError if there is none.
Path find_camera();

/// Holds only the newest frame: one that is not taken in time is dropped.
class Video {
public:
    /// A file plays at its own speed, again and again. `on_news` is called on another thread after
    /// each frame, and after a failure. Throws a MachineError if FFmpeg is not installed.
    Video(const Path& source, std::function<void()> on_news);
    Video(const Video&) = delete;
    Video& operator=(const Video&) = delete;
    ~Video();

    std::optional<Image> take_frame();
    int frames_dropped() const;
    /// Why the frames have stopped; empty while they come.
    std::string failure() const;

private:
    void read_frames(int frames, int messages, const std::function<void()>& on_news);

    mutable std::mutex mutex_;
    std::optional<Image> newest_;
    int dropped_ = 0;
    std::string failure_;
    pid_t process_ = 0;
    std::thread reader_;
};

}  // namespace convscope
