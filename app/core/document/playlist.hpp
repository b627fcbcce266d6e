#pragma once

#include <vector>

#include "engine/base/files.hpp"

namespace convscope::app {

/// The files that "next" and "previous" step through.
class Playlist {
public:
    Playlist() = default;
    /// `sources` are the files and folders that the user named.
    Playlist(std::vector<Path> files, std::vector<Path> sources)
        : files_(std::move(files)), sources_(std::move(sources)) {}

    const std::vector<Path>& files() const { return files_; }
    /// Files and folders that hold just these files.
    const std::vector<Path>& sources() const { return sources_; }

    int size() const { return static_cast<int>(files_.size()); }
    int position() const { return position_; }

    /// Moves on, round the ends, and returns the file there.
    const Path& step(int distance);

    /// Moves to `file`. If the list lacks it, the list becomes the inputs in its folder.
    void follow(const Path& file);

private:
    std::vector<Path> files_;
    std::vector<Path> sources_;
    int position_ = 0;
};

}  // namespace convscope::app
