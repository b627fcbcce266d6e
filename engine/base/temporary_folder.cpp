#include "engine/base/temporary_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <set>

#include "engine/base/errors.hpp"

namespace convscope {
namespace {

struct LiveFolders {
    std::mutex mutex;
    std::set<Path> paths;
};

LiveFolders& live_folders() {
    static LiveFolders all;
    return all;
}

}  // namespace

TemporaryFolder::TemporaryFolder() try {
    std::string name = std::filesystem::temp_directory_path() / "convscope-XXXXXX";
    if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category());
    path_ = name;
    const std::scoped_lock lock(live_folders().mutex);
    live_folders().paths.insert(path_);
} catch (const std::system_error& error) {
    throw MachineError("no temporary folder can be made: " + error.code().message());
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
    const std::scoped_lock lock(live_folders().mutex);
    live_folders().paths.erase(path_);
}

bool is_temporary(const Path& file) {
    const std::scoped_lock lock(live_folders().mutex);
    return std::ranges::any_of(live_folders().paths, [&](const Path& folder) {
        return std::ranges::mismatch(folder, file).in1 == folder.end();
    });
}

void remove_temporary_folders() {
    const std::scoped_lock lock(live_folders().mutex);
    std::error_code ignored;
    for (const Path& folder : live_folders().paths) std::filesystem::remove_all(folder, ignored);
}

}  // namespace convscope
