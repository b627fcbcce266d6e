#include "engine/play/video.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <memory>
#include <set>
#include <utility>

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/text_file.hpp"

namespace convscope {
namespace {

constexpr int kLargestSide = 640;

bool is_device(const Path& path) {
    std::error_code ignored;
    return std::filesystem::is_character_file(path, ignored);
}

/// The name is always read as a local file's, whatever it holds: never as an option, a protocol or
/// a pattern.
std::vector<std::string> ffmpeg_arguments(const Path& source) {
    const std::string path = std::filesystem::absolute(source);
    const std::string side = std::to_string(kLargestSide);
    std::vector<std::string> all{"ffmpeg", "-nostdin", "-loglevel", "error"};
    if (is_device(source)) {
        all.insert(all.end(), {"-f", "v4l2", "-i", path});
    } else {
        all.insert(all.end(), {"-re", "-stream_loop", "-1", "-protocol_whitelist", "file", "-i",
                               "file:" + path});
    }
    all.insert(all.end(), {"-map", "0:v:0", "-vf",
                           "scale='min(" + side + ",iw)':'min(" + side +
                               ",ih)':force_original_aspect_ratio=decrease",
                           "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "pipe:1"});
    return all;
}

/// Returns the error number, or zero.
int spawn(pid_t& process, std::vector<std::string> arguments, int out, int err) {
    std::vector<char*> pointers;
    pointers.reserve(arguments.size() + 1);
    for (std::string& argument : arguments) pointers.push_back(argument.data());
    pointers.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
    // The program blocks some signals, which FFmpeg should still get.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int error =
        posix_spawnp(&process, pointers[0], &actions, &attributes, pointers.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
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
    if (lines.empty()) return "it gives no more frames";
    const std::string_view line = lines.front().text;
    return std::string(line.starts_with('[') ? trimmed(line.substr(line.find(']') + 1)) : line);
}

}  // namespace

bool looks_like_video(const Path& path) {
    static const std::set<std::string> extensions{".avi",  ".flv",  ".m4v", ".mkv", ".mov",
                                                  ".mp4",  ".mpeg", ".mpg", ".mts", ".ogv",
                                                  ".webm", ".wmv",  ".y4m"};
    return (extensions.contains(extension_of(path)) && !is_folder(path)) ||
           path.native().starts_with("/dev/video");
}

Path find_camera() {
    if (const char* chosen = std::getenv("CONVSCOPE_CAMERA"); chosen && *chosen != '\0') {
        if (is_device(chosen)) return chosen;
        throw MachineError(std::string("There is no camera at ") + chosen + ".");
    }
    for (const Path& device : list_folder("/dev")) {
        if (looks_like_video(device)) return device;
    }
    throw MachineError("No camera was found. A video file works too: open one, or drop it here.");
}

Video::Video(const Path& source, std::function<void()> on_news) {
    if (!is_device(source)) require_readable(source);
    std::array<int, 2> ends{};
    // Messages go to memory, since a second pipe that nobody read would fill and stall FFmpeg.
    const int messages = memfd_create("ffmpeg", MFD_CLOEXEC);
    if (messages < 0 || pipe2(ends.data(), O_CLOEXEC) != 0)
        throw MachineError("no pipe to FFmpeg can be made");
    const int error = spawn(process_, ffmpeg_arguments(source), ends[1], messages);
    close(ends[1]);
    if (error != 0) {
        close(ends[0]);
        close(messages);
        throw MachineError("Video needs the ffmpeg program, which is not installed.");
    }
    reader_ = std::thread([this, frames = ends[0], messages, on_news = std::move(on_news)] {
        read_frames(frames, messages, on_news);
        close(messages);
    });
}

Video::~Video() {
    kill(process_, SIGKILL);
    reader_.join();
    waitpid(process_, nullptr, 0);
}

void Video::read_frames(int frames, int messages, const std::function<void()>& on_news) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(fdopen(frames, "rb"), std::fclose);
    for (bool goes_on = true; goes_on; on_news()) {
        std::optional<Image> frame = stream ? read_frame(stream.get()) : std::nullopt;
        goes_on = frame.has_value();
        const std::scoped_lock lock(mutex_);
        if (goes_on) {
            dropped_ += newest_ ? 1 : 0;
            newest_ = std::move(frame);
        } else {
            failure_ = "FFmpeg cannot play it: " + first_complaint(messages);
        }
    }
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
