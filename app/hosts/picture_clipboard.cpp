#include "app/hosts/picture_clipboard.hpp"

#include <array>
#include <cstdlib>
#include <memory>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
#include "engine/base/temporary_folder.hpp"
#include "engine/base/text.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/video/child_process.hpp"

namespace convscope::app {
namespace {

struct ClipboardTool {
    std::string_view name;
    std::string_view options;
    std::string_view package;
};

constexpr ClipboardTool kWlCopy{"wl-copy", "--type image/png", "wl-clipboard"};
constexpr ClipboardTool kXclip{"xclip", "-selection clipboard -target image/png", "xclip"};

/// Each tool reads all its input, leaves a process of its own to serve it, and ends. The shell
/// gives it that input and tells its status. There is none if it took too long.
std::optional<std::int64_t> status_of(const ClipboardTool& tool, const Path& input) {
    constexpr int kPatienceMilliseconds = 5000;
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
    const auto close_both = [](std::array<int, 2>* both) {
        for (const int end : *both) close(end);
    };
    const std::unique_ptr<std::array<int, 2>, decltype(close_both)> closer(&ends);
    const std::string script =
        fmt::format(R"({} {} <"$0" >/dev/null 2>&1; echo $?)", tool.name, tool.options);
    const ChildProcess shell({"/bin/sh", "-c", script, input}, ends[1], ends[1]);
    pollfd answer{ends[0], POLLIN, 0};
    std::array<char, 16> line{};
    if (poll(&answer, 1, kPatienceMilliseconds) <= 0 ||
        read(ends[0], line.data(), line.size() - 1) <= 0)
        return std::nullopt;
    return parse_integer(trimmed(line.data()));
}

}  // namespace

void copy_to_clipboard(const Image& picture, bool is_wayland) try {
    const ClipboardTool& tool = is_wayland ? kWlCopy : kXclip;
    const TemporaryFolder folder;
    const Path file = folder.path() / "picture.png";
    write_png(file, picture);

    constexpr int kNotFound = 127;
    const std::optional<std::int64_t> status = status_of(tool, file);
    if (status == kNotFound) {
        throw MachineError(fmt::format("copying a picture needs {}; install the package {}",
                                       tool.name, tool.package));
    }
    if (status != 0) throw MachineError(fmt::format("{} did not take the picture", tool.name));
} catch (const std::system_error& error) {
    throw MachineError(fmt::format("the picture cannot be copied: {}", error.code().message()));
}

}  // namespace convscope::app
