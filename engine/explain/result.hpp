// What an explanation gives. Each result is of one of a few general kinds, which engine/render
// draws.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/base/files.hpp"
#include "engine/graph/receptive_field.hpp"
#include "engine/image/boxes.hpp"
#include "engine/io/npz.hpp"

namespace convscope {

/// The map has the input's shape, and values of both signs.
struct SignedMap {
    std::string caption;
    bool is_attribution = false;  ///< The values add up, so the colour channels are summed.
};

/// The map has a layer's grid, [height, width] or [depth, height, width], and is not negative. It
/// is laid over the input.
struct Heatmap {
    std::string caption;
};

/// The map is an input that the method made.
struct SynthesisedInput {
    std::string caption;
};

/// The map is [rows, columns]: the class's score when the input is perturbed at each cell of a
/// grid. Where there is no class, it equals `activations`.
struct ScoreGrid {
    int stride = 1;      ///< In pixels.
    Tensor winners;      ///< The top class. Empty unless a plain class is the target.
    Tensor activations;  ///< The sum over the channel.
    float unchanged_score = 0;
    float unchanged_activation = 0;
};

struct Patch {
    Path file;
    float activation = 0;
    Field field;
    Tensor input;
    Tensor deconv;
};

/// Patches of photos, strongest first. There is no map.
struct Gallery {
    std::vector<Patch> patches;
    int photos_scanned = 0;
    std::vector<std::string> skipped;  ///< Each unreadable file, and why.
    std::string cache_trouble;         ///< What went wrong with the cache, if anything.
};

/// A target that is a box, a region or a similarity.
struct TaskSubject {
    std::string words;         ///< As "box 0: person, 92.5%".
    std::vector<Box> outline;  ///< In the input's pixels.
    bool is_of_all_layers = false;
};

/// A method's result so far.
struct ExplainResult {
    using Kind = std::variant<SignedMap, Heatmap, SynthesisedInput, ScoreGrid, Gallery>;

    Unit unit;                       ///< The layer, channel or unit that it is about.
    std::optional<int> class_index;  ///< The class that it is about, if any.
    std::optional<TaskSubject> subject;
    Tensor map;
    Kind kind;
    double progress = 1;

    bool is_about_output() const { return class_index || subject; }
};

/// The result as named arrays, in the layout of the model's `input`. docs/explaining.md lists them.
NamedTensors arrays_of(const ExplainResult& result, const TensorDesc& input);

}  // namespace convscope
