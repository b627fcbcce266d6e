#pragma once

#include "app/core/selection.hpp"

namespace convscope::app {

/// Keeps the selection's `channel_scores` up to date, while its channels are sorted by them.
class ChannelScorer {
public:
    ChannelScorer(Document& document, Selection& selection);

    void update(Order order);
    bool is_running() const { return task_.is_running(); }

private:
    struct Key {
        Order order = Order::Index;
        TensorId layer = 0;
        int class_index = 0;
        std::shared_ptr<const Scene> scene;

        bool operator==(const Key&) const = default;
    };
    using Task = BackgroundTask<Key, std::shared_ptr<const ChannelScores>>;

    Document& document_;
    Selection& selection_;
    Task task_;
};

/// The class that channels are sorted by: the chosen one, or else the top one.
std::optional<int> class_to_sort_by(const Scene& scene, const Selection& selection);

}  // namespace convscope::app
