#pragma once

#include <map>

#include "app/core/document/document.hpp"
#include "engine/explain/method.hpp"

namespace convscope::app {

/// Small pictures of files, each under the explanation of its own top class, or under its boxes or
/// its mask.
class ExplainedThumbnails {
public:
    explicit ExplainedThumbnails(Document& document);

    /// Those in sight. A request with no method gives the boxes or the mask, and none drops them
    /// all.
    void want(std::optional<ExplainRequest> request, const std::vector<Path>& files);
    /// Null until it has come, or if the method gives none for it.
    std::shared_ptr<const Image> find(const Path& file) const;
    bool is_running() const { return task_.is_running(); }
    /// Why the method does not apply to the model.
    const std::string& refusal() const { return task_.error(); }

private:
    struct Subject {
        std::shared_ptr<const LoadedModel> model;
        DeviceKind device = DeviceKind::Cpu;
        ExplainRequest request;

        bool operator==(const Subject&) const = default;
    };
    using Made = std::pair<Path, std::shared_ptr<const Image>>;
    using Task = BackgroundTask<std::vector<Path>, Made>;

    Document& document_;
    Subject subject_;
    std::shared_ptr<ExplainContext> context_;  ///< Its own, as a job lasts several slices.
    std::map<Path, std::shared_ptr<const Image>> pictures_;
    Task task_;
};

}  // namespace convscope::app
