#include "engine/video/video.hpp"

#include <array>
#include <cstdio>
#include <memory>
#include <set>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/text_file.hpp"
#include "engine/video/child_process.hpp"

namespace convscope {
namespace {

constexpr int kLargestSide = 640;

bool is_device(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_character_file(path, ignored);
}

/// Makes the pixels square, and shrinks the frame to fit kLargestSide.
std::string scale_filter() {
    const std::string shrink = fmt::format("min(1,{}/max(iw*sar,ih))", kLargestSide);
    return fmt::format("scale='max(1,round(iw*sar*{0}))':'max(1,round(ih*{0}))'", shrink);
}

/// The name is always read as a local file's, whatever it holds: never as an option, a protocol or
/// a pattern.
std::vector<std::string> ffmpeg_arguments(const Path& source, bool is_one_frame) {
    const std::string path = std::filesystem::absolute(source);
    std::vector<std::string> all{"ffmpeg", "-nostdin", "-loglevel", "error"};
    if (is_device(source)) {
        all.insert(all.end(), {"-f", "v4l2", "-i", path});
    } else {
        if (!is_one_frame) all.insert(all.end(), {"-re", "-stream_loop", "-1"});
        all.insert(all.end(), {"-protocol_whitelist", "file", "-i", "file:" + path});
    }
    if (is_one_frame) all.insert(all.end(), {"-frames:v", "1"});
    // "V" leaves out cover art. Without "passthrough", frames are repeated to fill the nominal
    // rate, which for a variable-rate file is 1,000 a second.
    all.insert(all.end(), {"-map", "0:V:0", "-fps_mode", "passthrough", "-vf", scale_filter(),
                           "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "pipe:1"});
    return all;
}

/// FFmpeg writes "P6", the size and "255" on three lines, and then the samples.
std::optional<Image> read_frame(std::FILE* stream) {
    std::array<std::array<char, 32>, 3> lines{};
    for (auto& line : lines) {
        if (!std::fgets(line.data(), static_cast<int>(line.size()), stream)) return std::nullopt;
    }
    const std::string_view size = trimmed(lines[1].data());
    const auto width = parse_integer(size.substr(0, size.find(' '))).value_or(0);
    const auto height = parse_integer(size.substr(size.find(' ') + 1)).value_or(0);
    if (std::min(width, height) < 1 || std::max(width, height) > kLargestSide) return std::nullopt;
    Image frame = Image::black(static_cast<int>(width), static_cast<int>(height), 3);
    if (std::fread(frame.samples.data(), frame.samples.size(), 1, stream) != 1) return std::nullopt;
    return frame;
}

/// The first thing that FFmpeg said, without the name of the part that said it.
std::string first_complaint(int messages) {
    std::string text(1024, '\0');
    text.resize(std::max<ssize_t>(pread(messages, text.data(), text.size(), 0), 0));
    const std::vector<Line> lines = lines_of(text);
    if (lines.empty()) return "it gives no frames";
    const std::string_view line = lines.front().text;
    if (line.starts_with("Stream map")) return "it holds no video";
    return std::string(line.starts_with('[') ? trimmed(line.substr(line.find(']') + 1)) : line);
}

}  // namespace

bool looks_like_video(const Path& path) {
    static const std::set<std::string> extensions{
        ".3gp", ".avi",  ".flv", ".m2ts", ".mjpeg", ".mjpg", ".m4v",  ".mkv", ".mov",
        ".mp4", ".mpeg", ".mpg", ".mts",  ".ogv",   ".ts",   ".webm", ".wmv", ".y4m"};
    return (extensions.contains(extension_of(path)) && !is_folder(path)) ||
           path.native().starts_with("/dev/video");
}

/// One FFmpeg process.
class Video::Decoder {
public:
    explicit Decoder(std::vector<std::string> arguments) {
        std::array<int, 2> ends{};
        if (!messages_ || pipe2(ends.data(), O_CLOEXEC) != 0)
            throw MachineError("no pipe to FFmpeg can be made");
        frames_.reset(fdopen(ends[0], "rb"));
        const Stream written(fdopen(ends[1], "wb"), std::fclose);
        try {
            process_.emplace(std::move(arguments), ends[1], fileno(messages_.get()));
        } catch (const std::system_error& error) {
            throw MachineError(error.code() == std::errc::no_such_file_or_directory
                                   ? "Video needs the ffmpeg program, which is not installed."
                                   : "FFmpeg cannot be started: " + error.code().message());
        }
    }

    /// Stops FFmpeg, from any thread. `next_frame` then soon returns nothing.
    void stop() const { process_->stop(); }
    std::optional<Image> next_frame() { return frames_ ? read_frame(frames_.get()) : std::nullopt; }
    std::string complaint() const { return first_complaint(fileno(messages_.get())); }

private:
    using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

    // Messages go to memory, since a second pipe that nobody read would fill and stall FFmpeg.
    Stream messages_{fdopen(memfd_create("ffmpeg", MFD_CLOEXEC), "r+b"), std::fclose};
    Stream frames_{nullptr, std::fclose};
    std::optional<ChildProcess> process_;
};

Video::Video(const Path& source, std::function<void()> on_news) {
    if (!is_device(source)) {
        require_readable(source);
        probe_ = std::make_unique<Decoder>(ffmpeg_arguments(source, true));
    }
    player_ = std::make_unique<Decoder>(ffmpeg_arguments(source, false));
    reader_ = std::thread([this, on_news = std::move(on_news)] {
        for (Decoder* next = probe_ ? probe_.get() : player_.get(); read_frame_from(*next);
             next = player_.get())
            on_news();
        player_->stop();
        on_news();
    });
}

Video::~Video() {
    if (probe_) probe_->stop();
    player_->stop();
    reader_.join();
}

bool Video::read_frame_from(Decoder& decoder) {
    std::optional<Image> frame = decoder.next_frame();
    const std::scoped_lock lock(mutex_);
    if (!frame) {
        failure_ = "FFmpeg cannot play it: " + decoder.complaint();
        return false;
    }
    dropped_ += newest_ ? 1 : 0;
    newest_ = std::move(frame);
    return true;
}

std::optional<Image> Video::take_frame() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(newest_, std::nullopt);
}

int Video::frames_dropped() const {
    const std::scoped_lock lock(mutex_);
    return dropped_;
}

std::string Video::failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
}

}  // namespace convscope
