#pragma once

#include <optional>
#include <vector>

#include "engine/base/files.hpp"

namespace convscope::app {

/// The files and models that were opened last, newest first. docs/formats.md gives the format.
class Recents {
public:
    const std::vector<Path>& files() const { return files_; }
    const std::vector<Path>& models() const { return models_; }

    /// From now on they are shared with other windows and later runs. Until then nothing is stored.
    void keep_in(Path file);
    void add(const Path& path);
    void clear();

private:
    void read();
    void write() const;

    std::optional<Path> file_;
    std::vector<Path> files_;
    std::vector<Path> models_;
};

}  // namespace convscope::app
