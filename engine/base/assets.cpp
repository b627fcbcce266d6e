#include "engine/base/assets.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "engine/base/errors.hpp"

namespace convscope {

Path assets_folder() {
    const char* chosen = std::getenv("CONVSCOPE_ASSETS");
    const Path folder = chosen && *chosen != '\0'
                            ? Path(chosen)
                            : std::filesystem::canonical("/proc/self/exe").parent_path() / "assets";
    if (!is_folder(folder / "models")) {
        throw MachineError(fmt::format("the built-in models are not in {}; set CONVSCOPE_ASSETS",
                                       folder.string()));
    }
    return std::filesystem::canonical(folder);
}

std::vector<std::string> built_in_models() {
    std::vector<std::string> names;
    for (const Path& file : list_folder(assets_folder() / "models")) {
        if (extension_of(file) == ".onnx") names.push_back(file.stem());
    }
    return names;
}

bool is_built_in_model(const std::string& name) {
    // A path needs no assets.
    if (name.find_first_of("./") != std::string::npos) return false;
    return std::ranges::count(built_in_models(), name) > 0;
}

Path model_file(const std::string& name) {
    if (is_built_in_model(name)) return assets_folder() / "models" / (name + ".onnx");
    std::error_code ignored;
    if (name.find_first_of("./") == std::string::npos && !std::filesystem::exists(name, ignored)) {
        throw FileError(name, fmt::format("no such model; give an .onnx file or one of: {}",
                                          fmt::join(built_in_models(), ", ")));
    }
    return name;
}

Path built_in_reference(const std::string& model) {
    return assets_folder() / "references" / (model + ".npz");
}

Path cache_folder() {
    const char* chosen = std::getenv("XDG_CACHE_HOME");
    if (chosen && *chosen == '/') return Path(chosen) / "convscope";
    const char* home = std::getenv("HOME");
    return (home ? Path(home) / ".cache" : std::filesystem::temp_directory_path()) / "convscope";
}

}  // namespace convscope
