#pragma once

#include "app/core/document/scene.hpp"
#include "app/core/tasks/background_task.hpp"

namespace convscope::app {

class Document;

/// Times the forward pass several more times, once its feature maps are on screen.
class PassTimer {
public:
    explicit PassTimer(Document& document);

    /// Follows the scene. Call it after every frame.
    void update();
    /// For the present scene; a single one until more have come.
    Samples samples() const;
    bool is_running() const { return task_.is_running(); }

private:
    using Key = std::pair<std::shared_ptr<Runner>, std::shared_ptr<const FedInput>>;
    using Task = BackgroundTask<Key, Samples>;

    Document& document_;
    Task task_;
};

}  // namespace convscope::app
