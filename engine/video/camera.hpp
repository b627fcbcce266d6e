#pragma once

#include <functional>

#include <linux/videodev2.h>

#include "engine/base/files.hpp"

namespace convscope {

/// What a Video4Linux device says that it can do. Throws a MachineError if it cannot be asked.
v4l2_capability capabilities_of(const Path& device);

/// Finds $CONVSCOPE_CAMERA, or the first /dev/video* that can capture, since codecs and metadata
/// nodes have such names too. Throws a MachineError if there is none.
Path find_camera(const Path& folder = "/dev",
                 const std::function<v4l2_capability(const Path&)>& ask = capabilities_of);

}  // namespace convscope
