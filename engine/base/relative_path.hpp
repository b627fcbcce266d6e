#pragma once

#include "engine/base/files.hpp"

namespace convscope {

/// The relative path from `folder` to `file` with the fewest "..", so that it stays valid while the
/// two move together. Symlinks below the common parent are not resolved.
Path relative_path(const Path& file, const Path& folder);

}  // namespace convscope
