#pragma once

#include <string_view>

#include "engine/base/files.hpp"

namespace convscope {

/// Of the files or folders in `folder` that have this extension, keeps the newest 200, or as many
/// as make 2 GiB. The very newest always stays.
void prune_cache(const Path& folder, std::string_view extension);

/// Makes an entry the newest.
void mark_as_used(const Path& entry);

}  // namespace convscope
