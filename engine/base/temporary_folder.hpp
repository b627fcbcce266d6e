#pragma once

#include "engine/base/files.hpp"

namespace convscope {

/// A new folder that only this user can read. It is removed with all that it holds.
class TemporaryFolder {
public:
    /// Throws a MachineError if it cannot be made.
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const Path& path() const { return path_; }

private:
    Path path_;
};

/// Whether the file lies in one of those, and so will not outlast the program.
bool is_temporary(const Path& file);

/// For a program that is about to end with no destructors run.
void remove_temporary_folders();

}  // namespace convscope
