// What a model's card, a file beside it, the flags or the window say about how to use it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/image/preprocess.hpp"
#include "engine/onnx/importer.hpp"

namespace convscope {

enum class OutputKind : std::uint8_t {
    Logits,  ///< Softmax turns them into probabilities.
    Probabilities,
    Scores,    ///< Shown as they are.
    Unstated,  ///< Logits, unless they are not negative and already add up to 1.
};

/// In the enums' orders, as in cards and on the command line.
constexpr std::array<std::string_view, 4> kOutputKindNames{"logits", "probabilities", "scores",
                                                           "auto"};
constexpr std::array<std::string_view, 4> kFitNames{"crop", "digit", "stretch", "fit"};
constexpr std::array<std::string_view, 2> kOrderNames{"rgb", "bgr"};

/// A usual way to turn samples of 0..255 into values.
struct Preset {
    std::string_view name;
    std::string_view summary;
    ChannelOrder order;
    std::array<float, 3> mean;
    std::array<float, 3> deviation;

    /// A grey input gets the average of the three channels' numbers.
    Preprocessing for_channels(int channels, Fit fit) const;
};

std::span<const Preset> presets();

/// Throws an InputError that lists the names, if there is no such preset.
const Preset& find_preset(std::string_view name);

/// Null if none gives these numbers.
const Preset* preset_of(const Preprocessing& steps);

struct Labels {
    std::vector<std::string> names;
    std::vector<std::string> ids;  ///< Other names for the classes, such as WordNet ids.

    bool operator==(const Labels&) const = default;
};

/// Stands for ImageNet's 1,000 labels where a file's name is expected.
constexpr std::string_view kImageNetLabels = "imagenet";

/// Whatever is missing is left to a source of lower rank, and in the end to a guess.
struct ModelSettings {
    std::optional<Fit> fit;
    std::optional<std::string> preset;  ///< The next three override it.
    std::optional<ChannelOrder> order;
    std::optional<std::vector<float>> mean;  ///< One for each channel, or one for all.
    std::optional<std::vector<float>> deviation;
    std::optional<PictureSize> size;
    std::optional<std::string> output_name;
    std::optional<OutputKind> output;
    std::optional<Labels> labels;
    std::optional<Path> labels_file;
    std::optional<std::string> title;
    std::optional<std::string> training_data;
    std::optional<std::string> accuracy;
    std::optional<std::string> licence;
    std::optional<Path> weights;  ///< A folder of an older program's files. No card holds this.

    /// These, with the gaps filled from `lower`.
    ModelSettings over(const ModelSettings& lower) const;
    bool operator==(const ModelSettings&) const = default;
};

/// "224x288", width first, or one number for a square. None if it is neither.
std::optional<PictureSize> parse_picture_size(std::string_view text);

/// One or three finite numbers, parted by commas or spaces. None if it is not that.
std::optional<std::vector<float>> parse_channel_numbers(std::string_view text);

}  // namespace convscope
