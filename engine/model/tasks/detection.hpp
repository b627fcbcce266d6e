// Decodes a detector's output into boxes, and traces a box back to the values that gave it.
#pragma once

#include "engine/image/boxes.hpp"
#include "engine/model/target.hpp"

namespace convscope {

struct Thresholds {
    float confidence = 0.25F;
    float overlap =
        1;  ///< The IoU above which a better box of its class hides a box. 1 hides none.

    bool operator==(const Thresholds&) const = default;
};

struct Detection {
    int index = 0;  ///< Its class.
    float score = 0;
    Box box;      ///< In the input's pixels.
    int row = 0;  ///< Of the output.
};

/// Those of the head's own library.
Thresholds default_thresholds(const Model& model);

/// The tensors that decoding reads.
std::vector<TensorId> detection_tensors(const Model& model);

/// The best boxes of all that score above `least`, best first and not yet suppressed.
std::vector<Detection> candidates_in(const Model& model, const ReadTensor& read, float least);
/// At most 300, best first.
std::vector<Detection> detections_among(std::span<const Detection> candidates,
                                        const Thresholds& thresholds);

struct BoxSource {
    /// The class's logit; or, where there is an objectness, the sum of the two probabilities.
    Target target;
    std::vector<Unit> cells;  ///< The layers' outputs that those come from. The class's is first.
};

/// `read` must give any tensor. Throws an InputError if the score is computed in the tail.
BoxSource source_of_box(const Model& model, const Detection& detection, const ReadTensor& read);

}  // namespace convscope
