// Where the built-in models, samples and references are, and the user's folders.
#pragma once

#include <string>
#include <vector>

#include "engine/base/files.hpp"

namespace convscope {

/// $CONVSCOPE_ASSETS, `assets` beside the program, or the installed `share/convscope`.
Path assets_folder();

std::vector<std::string> built_in_models();
bool is_built_in_model(const std::string& name);

/// The file of a built-in model, or `name` itself if it is a path.
Path model_file(const std::string& name);

Path built_in_reference(const std::string& model);

/// The user's own: $XDG_CACHE_HOME/convscope, or ~/.cache/convscope. It may not exist yet; if
/// it does, it is closed to other users.
Path cache_folder();
/// Likewise under $XDG_CONFIG_HOME, or ~/.config.
Path config_folder();

/// Makes the folder, and those on the way that are missing, for the user alone. If it cannot, the
/// write that follows says why.
void make_private_folder(const Path& folder);

}  // namespace convscope
