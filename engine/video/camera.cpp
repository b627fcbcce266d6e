#include "engine/video/camera.hpp"

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

bool can_capture(const v4l2_capability& device) {
    // `capabilities` covers all the nodes of one piece of hardware.
    const std::uint32_t own = (device.capabilities & V4L2_CAP_DEVICE_CAPS) != 0
                                  ? device.device_caps
                                  : device.capabilities;
    return (own & V4L2_CAP_VIDEO_CAPTURE) != 0 && (own & V4L2_CAP_VIDEO_M2M) == 0;
}

}  // namespace

v4l2_capability capabilities_of(const Path& device) {
    v4l2_capability answer{};
    const int handle = open(device.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
    const int error = handle < 0 || ioctl(handle, VIDIOC_QUERYCAP, &answer) != 0 ? errno : 0;
    if (handle >= 0) close(handle);
    if (error != 0) {
        throw MachineError(fmt::format("{}: {}", device.native(),
                                       ascii_lowercase(std::generic_category().message(error))));
    }
    return answer;
}

Path find_camera(const Path& folder, const std::function<v4l2_capability(const Path&)>& ask) {
    if (const char* chosen = std::getenv("CONVSCOPE_CAMERA"); chosen && *chosen != '\0') {
        if (std::error_code ignored; std::filesystem::is_character_file(chosen, ignored))
            return chosen;
        throw MachineError(fmt::format("There is no camera at {}.", chosen));
    }
    std::string trouble;
    for (const Path& device : list_folder(folder)) {
        try {
            if (device.filename().native().starts_with("video") && can_capture(ask(device)))
                return device;
        } catch (const MachineError& error) {
            if (trouble.empty()) trouble = fmt::format(" ({})", error.what());
        }
    }
    throw MachineError(fmt::format(
        "No camera was found{}. A video file works too: open one, or drop it here.", trouble));
}

}  // namespace convscope
