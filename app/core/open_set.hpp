#pragma once

#include "app/core/saved_fields.hpp"
#include "app/core/view.hpp"
#include "engine/data/batch_runner.hpp"
#include "engine/data/inputs.hpp"

namespace convscope::app {

/// The open folder, list or IDX file as a data set, with its labels if they suit the model.
class OpenSet {
public:
    explicit OpenSet(const ViewContext& context)
        : context_(context), task_(context.document.scheduler()) {}

    /// Unless `is_needed`, it only drops a set that is no longer the open one.
    void update(bool is_needed);
    /// Null until it has been listed.
    const std::shared_ptr<const OpenedSet>& get() const { return task_.result(); }
    const std::string& error() const { return task_.error(); }
    bool is_listing() const { return task_.is_running(); }
    /// Of its folder or file.
    std::string name() const;

    /// The fields "data" and "folder_order", which the Data view declares.
    static std::vector<SavedField> fields();
    void save(SavedFields& fields) const;
    void restore(const SavedFields& fields, bool is_shown) const;

private:
    struct Key {
        std::vector<Path> sources;
        std::shared_ptr<const LoadedModel> model;
        std::optional<FolderOrder> order;

        bool operator==(const Key&) const = default;
    };
    using Task = BackgroundTask<Key, std::shared_ptr<const OpenedSet>>;

    ViewContext context_;
    Task task_;
};

/// How the scene's model is run.
PassOptions pass_options_of(const Scene& scene);

}  // namespace convscope::app
