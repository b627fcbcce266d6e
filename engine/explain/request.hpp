// A request for an explanation, and its checks.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/model/model.hpp"
#include "engine/model/target.hpp"
#include "engine/model/tasks/detection.hpp"
#include "engine/runtime/ablation.hpp"

namespace convscope {

struct ExplainMethod;

/// What is explained of a detector, a segmenter or an embedding, beyond a class.
struct TaskAim {
    std::optional<int> box;  ///< By rank. By default the best one, of the class if one is named.
    std::optional<Thresholds> thresholds;
    std::vector<Box> region;  ///< Of a segmentation, in the input's pixels.
    Floats other_embedding;
    std::string other_name;

    bool is_set() const { return box || !region.empty() || !other_embedding.empty(); }
    bool operator==(const TaskAim&) const = default;
};

/// Whatever is left out gets the default that docs/explaining.md gives.
struct ExplainRequest {
    const ExplainMethod* method = nullptr;
    std::optional<TensorId> layer;
    std::optional<int> channel;
    std::optional<int> position;  ///< The flat index y * width + x.
    std::optional<int> class_index;
    TaskAim task;
    std::optional<int> versus;           ///< A class whose logit is subtracted.
    std::map<std::string, int> options;  ///< The method's options, by name.
    std::vector<Path> photos;            ///< Files and folders, for a method that scans photos.
    bool uses_cache = true;
    std::vector<Ablation> ablations;  ///< The network is explained with these in place.

    /// Whether it names something of the output, and not of a layer.
    bool aims_at_output() const { return class_index || versus || task.is_set(); }
    bool operator==(const ExplainRequest&) const = default;
};

/// A target as the user names it.
struct NamedTarget {
    std::optional<std::string> layer;
    std::optional<int> channel;
    std::optional<std::pair<int, int>> place;  ///< The row and the column.
    std::optional<std::string> class_name;     ///< An index or a label.
    std::optional<std::string> versus;
};

/// Sets the request's layer, channel, position and class.
void aim(ExplainRequest& request, const Model& model, const NamedTarget& target);

/// The last feature maps that feed the output, or the logits of a model without any. Throws an
/// InputError if there are several, or if tokens with no grid follow them.
TensorId default_layer(const Model& model);

/// The layer whose maps a CAM weighs. Throws an InputError if none is named, and none is evident.
TensorId cam_layer(const Model& model, const ExplainRequest& request);

/// The occlusion defaults, in pixels: about 32 strides along the longer side, and 7 to a square.
int occlusion_stride(const Model& model);
int occlusion_side(const Model& model);

/// Throws an InputError that says why, if the method does not apply or a number is out of range.
void check_request(const Model& model, const ExplainRequest& request);

}  // namespace convscope
