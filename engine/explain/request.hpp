// What can be asked of a network, and what comes back.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/graph/receptive_field.hpp"
#include "engine/model/model.hpp"
#include "engine/model/target.hpp"
#include "engine/runtime/ablation.hpp"

namespace convscope {

enum class Method : std::uint8_t {
    Deconv,
    Gradient,
    Guided,
    GradCam,
    Integrated,
    Occlusion,
    Top9,
    Maximize
};

/// In Method's order, as on the command line.
constexpr std::array<std::string_view, 8> kMethodNames{
    "deconv", "gradient", "guided", "gradcam", "integrated", "occlusion", "top9", "maximize"};

/// Whatever is left out gets the default that docs/explaining.md gives.
struct ExplainRequest {
    Method method = Method::Deconv;
    std::optional<TensorId> layer;
    std::optional<int> channel;
    std::optional<int> position;  ///< Within the channel.
    std::optional<int> class_index;
    std::optional<int> steps;   ///< Points of the integral, or steps of the ascent.
    std::optional<int> square;  ///< Occlusion's side and stride, in pixels.
    std::optional<int> stride;
    std::vector<Path> photos;  ///< Files and folders for top9.
    bool uses_cache = true;
    std::vector<Ablation> ablations;  ///< The network is explained with these in place.

    bool operator==(const ExplainRequest&) const = default;
};

/// One value of a tensor.
struct Unit {
    TensorId tensor = 0;
    int channel = 0;
    int position = 0;

    bool operator==(const Unit&) const = default;
};

struct Patch {
    Path file;
    float activation = 0;
    Field field;
    Tensor input;
    Tensor deconv;
};

/// A method's result so far.
struct ExplainResult {
    Method method = Method::Deconv;
    double progress = 1;
    std::optional<Unit> unit;        ///< The channel or unit that it is about, if any.
    std::optional<int> class_index;  ///< The class that it is about, if any.
    Tensor map;                      ///< Empty until there is something to show.

    // Occlusion: `map` is the class's probability, or `activations` where there is no class.
    Tensor winners;
    Tensor activations;
    float clear_probability = 0;  ///< With nothing covered.
    float clear_activation = 0;
    int stride = 1;

    // top9
    std::vector<Patch> patches;
    int photos_scanned = 0;
    std::vector<std::string> skipped;  ///< Each unreadable file, and why.
    std::string cache_trouble;         ///< What went wrong with the cache, if anything.
};

/// A computation that is done in short slices, so that it can be shown as it goes, and dropped.
class ExplainJob {
public:
    ExplainJob() = default;
    ExplainJob(const ExplainJob&) = delete;
    ExplainJob& operator=(const ExplainJob&) = delete;
    virtual ~ExplainJob() = default;

    /// Does one slice. Returns whether there is more to do.
    virtual bool advance() = 0;
    virtual const ExplainResult& result() const = 0;

    double progress() const { return result().progress; }
};

/// The last maps that feed the output, or the logits of a model without any. Throws an InputError
/// if there are several, or if tokens follow them.
TensorId default_layer(const Model& model);

/// The layer that Grad-CAM weighs. Throws an InputError if none is named, and none is evident.
TensorId gradcam_layer(const Model& model, const ExplainRequest& request);

/// Whether the output settles which class is the top one.
bool has_top_class(const Model& model);

struct OcclusionSizes {
    int square = 0;
    int stride = 0;
};

/// About 32 places along the input's longer side, and a square of seven strides.
OcclusionSizes default_occlusion(const Model& model);

/// Throws an InputError that says why, if the method does not apply or a number is out of range.
void check_request(const Model& model, const ExplainRequest& request);

}  // namespace convscope
