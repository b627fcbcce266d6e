#pragma once

#include "app/core/document/scene.hpp"
#include "engine/explain/request.hpp"

namespace convscope::app {

/// What the user has chosen of a detector's, a segmenter's or an embedding's result.
class TaskSelection {
public:
    std::optional<int> box;  ///< By rank.
    std::optional<float> confidence;
    std::optional<float> overlap;
    std::vector<Box> region;
    std::optional<Path> similar_to;
    Floats other_embedding;  ///< Of `similar_to`, once it has been computed.

    Thresholds thresholds(const Model& model) const;
    /// Those that pass the thresholds. Empty unless the model detects.
    const std::vector<Detection>& boxes(const Scene& scene);
    /// The chosen box, if the scene has it.
    std::optional<Detection> chosen_box(const Scene& scene);
    /// The value whose logit gave that box's class, if it can be traced.
    std::optional<Unit> chosen_cell(const Scene& scene);

    /// Gives the request the chosen target. An embedding is compared with itself, until there is
    /// another picture.
    void aim(ExplainRequest& request, const Scene& scene);

    /// Drops what was about the last picture.
    void follow_input();

private:
    std::weak_ptr<const TaskResult> decoded_from_;
    Thresholds decoded_with_;
    std::vector<Detection> boxes_;
    std::map<int, std::optional<Unit>> cells_;  ///< By rank.
};

}  // namespace convscope::app
