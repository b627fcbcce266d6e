#include "engine/base/assets.hpp"

#include <algorithm>
#include <cstdlib>

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/stat.h>

#include "engine/base/errors.hpp"

namespace convscope {

namespace {

Path assets_near(const Path& folder) {
    // These paths suit a build folder, bin or lib, and lib/x86_64-linux-gnu, in that order.
    for (const char* place : {"assets", "../share/convscope", "../../share/convscope"}) {
        if (is_folder(folder / place / "models")) return folder / place;
    }
    return folder / "assets";
}

Path base_folder(const char* variable, const char* in_home) {
    const char* chosen = std::getenv(variable);
    if (chosen && *chosen == '/') return chosen;
    const char* home = std::getenv("HOME");
    return home && *home == '/' ? Path(home) / in_home : std::filesystem::temp_directory_path();
}

/// Removes other users' access to the folder and its subfolders. Symlinks are not followed.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than a path can be long.
void close_to_others(const Path& folder) {
    struct stat status{};
    if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return;
    if ((status.st_mode & (S_IRWXG | S_IRWXO)) == 0) return;
    if (chmod(folder.c_str(), status.st_mode & S_IRWXU) != 0) return;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error))
        close_to_others(entry->path());
}

Path own_folder_in(const char* variable, const char* in_home) {
    Path folder = base_folder(variable, in_home) / "convscope";
    close_to_others(folder);
    return folder;
}

}  // namespace

Path own_file() {
    Dl_info symbol{};
    void* found = nullptr;
    dladdr1(reinterpret_cast<void*>(&own_file), &symbol, &found, RTLD_DL_LINKMAP);
    const auto* module = static_cast<const link_map*>(found);
    return std::filesystem::canonical(module && *module->l_name != '\0' ? module->l_name
                                                                        : "/proc/self/exe");
}

Path assets_folder() {
    static const Path usual = assets_near(own_file().parent_path());
    const char* chosen = std::getenv("CONVSCOPE_ASSETS");
    const Path folder = chosen && *chosen != '\0' ? Path(chosen) : usual;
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
    // A name with a dot or a slash is a path, so the assets need not be searched.
    if (name.find_first_of("./") != std::string::npos) return false;
    std::error_code ignored;
    return std::filesystem::exists(assets_folder() / "models" / (name + ".onnx"), ignored);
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
    return own_folder_in("XDG_CACHE_HOME", ".cache");
}

Path config_folder() {
    return own_folder_in("XDG_CONFIG_HOME", ".config");
}

void make_private_folder(const Path& folder) {
    Path so_far;
    for (const Path& name : folder) mkdir((so_far /= name).c_str(), S_IRWXU);
}

}  // namespace convscope
