// Where the built-in models, samples and references are, and the user's folders.
#pragma once

#include <string>
#include <vector>

#include "engine/base/files.hpp"

namespace convscope {

/// The program, or the shared library, that this code is in.
Path own_file();

/// Finds $CONVSCOPE_ASSETS, `assets` beside the program, or the installed `share/convscope`.
Path assets_folder();

std::vector<std::string> built_in_models();
bool is_built_in_model(const std::string& name);

/// The file of a built-in model, or `name` itself if it is a path.
Path model_file(const std::string& name);

Path built_in_reference(const std::string& model);

/// The user's cache folder: $XDG_CACHE_HOME/convscope, or ~/.cache/convscope. It may not exist yet;
/// if it does, it is closed to other users.
Path cache_folder();
/// The user's settings folder: $XDG_CONFIG_HOME/convscope, or ~/.config/convscope.
Path config_folder();

/// Creates the folder and any missing parents, accessible to the user alone. A failure is left for
/// the write that follows to report.
void make_private_folder(const Path& folder);

}  // namespace convscope
