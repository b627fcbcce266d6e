#pragma once

#include "engine/base/files.hpp"

namespace convscope {

/// The way from `folder` to `file` that climbs least, so that it holds for as long as the two move
/// together. A link on the way down stays a link.
Path relative_path(const Path& file, const Path& folder);

}  // namespace convscope
