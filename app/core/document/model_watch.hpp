#pragma once

#include <thread>

#include "engine/base/files.hpp"

namespace convscope::app {

class Document;

/// Loads the document's model again whenever its file has changed.
class ModelWatch {
public:
    explicit ModelWatch(Document& document) : document_(document) {}

    bool is_on = false;

    /// Call it after every frame.
    void update();

private:
    Document& document_;
    Path file_;
    std::jthread watcher_;
};

}  // namespace convscope::app
