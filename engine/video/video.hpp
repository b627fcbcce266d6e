// Live frames from a file or a camera, decoded by the ffmpeg program.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "engine/base/files.hpp"
#include "engine/image/image.hpp"

namespace convscope {

/// Whether the name is that of a video file or a camera device.
bool looks_like_video(const Path& path);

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
    class Decoder;

    /// Returns whether a frame was read.
    bool read_frame_from(Decoder& decoder);

    mutable std::mutex mutex_;
    std::optional<Image> newest_;
    int dropped_ = 0;
    std::string failure_;
    /// Decodes one frame first, since a looping FFmpeg never gives up on a file that it cannot
    /// decode.
    std::unique_ptr<Decoder> probe_;
    std::unique_ptr<Decoder> player_;
    std::thread reader_;
};

}  // namespace convscope
