#pragma once

#include <map>

#include "app/core/tasks/background_task.hpp"
#include "engine/base/files.hpp"
#include "engine/image/image.hpp"

namespace convscope::app {

/// Small pictures of files. They are decoded on a thread of their own, so that a large photo never
/// holds up the network.
class Thumbnails {
public:
    explicit Thumbnails(Scheduler& scheduler);

    /// Those in sight. Any others may be forgotten.
    void want(std::vector<Path> files);
    /// Null until it has come; with no samples if the file is no readable picture.
    std::shared_ptr<const Image> find(const Path& file) const;
    bool is_loading() const { return task_.is_running(); }

private:
    using Loaded = std::pair<Path, std::shared_ptr<const Image>>;
    using Task = BackgroundTask<std::vector<Path>, Loaded>;

    std::map<Path, std::shared_ptr<const Image>> pictures_;
    Worker worker_;
    Task task_;
};

}  // namespace convscope::app
