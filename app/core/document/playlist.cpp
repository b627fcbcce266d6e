#include "app/core/document/playlist.hpp"

#include <algorithm>

#include "engine/base/errors.hpp"
#include "engine/model/input.hpp"

namespace convscope::app {
namespace {

Playlist neighbours_of(const Path& file) try {
    const Path folder = file.has_parent_path() ? file.parent_path() : ".";
    std::vector<Path> files = list_folder(folder);
    // A folder as a source would bring those within it along.
    const bool is_flat = std::ranges::none_of(files, is_folder);
    std::erase_if(files, [](const Path& other) { return !looks_like_input(other); });
    for (Path& neighbour : files) neighbour = file.parent_path() / neighbour.filename();
    return {files, is_flat ? std::vector{folder} : files};
} catch (const FileError&) {
    return {};  // A file can be readable in a folder that cannot be listed.
}

}  // namespace

const Path& Playlist::step(int distance) {
    position_ = ((position_ + distance) % size() + size()) % size();
    return files_[position_];
}

void Playlist::follow(const Path& file) {
    if (!files_.empty() && files_[position_] == file) return;
    if (std::ranges::count(files_, file) == 0) *this = neighbours_of(file);
    if (std::ranges::count(files_, file) == 0) files_.insert(files_.begin(), file);
    position_ = static_cast<int>(std::ranges::find(files_, file) - files_.begin());
}

}  // namespace convscope::app
