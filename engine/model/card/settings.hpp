// What a model's card, a file beside it, the flags or the window say about how to use it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/image/preprocess.hpp"
#include "engine/onnx/importer.hpp"

namespace convscope {

/// The largest width or height that a setting may give, in pixels.
constexpr int kLargestSide = 16384;

enum class OutputKind : std::uint8_t {
    Logits,  ///< Softmax turns them into probabilities.
    Probabilities,
    Scores,      ///< Shown as they are.
    Unstated,    ///< One of the others, inferred from the graph at load.
    Multilabel,  ///< Logits with a sigmoid for each class.
};

/// What the output means. `Picture` is any map of the input that is no mask, such as its depth.
enum class Task : std::uint8_t { Classify, Detect, Segment, Embed, Picture, Unknown };

/// How a detector's output is laid out; docs/tasks.md gives each.
enum class Head : std::uint8_t { YoloV5, YoloV8, YoloX, Detr, Boxes };

/// The names used in cards and on the command line, in the order of each enum.
constexpr std::array<std::string_view, 5> kOutputKindNames{"logits", "probabilities", "scores",
                                                           "auto", "multilabel"};
constexpr std::array<std::string_view, 5> kTaskNames{"classify", "detect", "segment", "embed",
                                                     "picture"};
constexpr std::array<std::string_view, 5> kHeadNames{"yolov5", "yolov8", "yolox", "detr", "boxes"};
constexpr std::array<std::string_view, 6> kFitNames{"crop", "digit",     "stretch",
                                                    "fit",  "letterbox", "pad"};
constexpr std::array<std::string_view, 5> kInterpolationNames{"bilinear", "bicubic", "nearest",
                                                              "linear", "lanczos"};
constexpr std::array<std::string_view, 2> kRoundingNames{"even", "down"};
constexpr std::array<std::string_view, 2> kOrderNames{"rgb", "bgr"};

/// A common normalisation of 0..255 samples: a mean, a standard deviation and a channel order.
struct Preset {
    std::string_view name;
    std::string_view summary;
    std::string_view users;
    ChannelOrder order;
    std::array<float, 3> mean;
    std::array<float, 3> deviation;

    /// A grey input gets the average of the three channels' numbers.
    Preprocessing for_channels(int channels) const;
};

/// This preset also implies the digit fit, unless another fit is stated.
constexpr std::string_view kDigitPreset = "mnist";

std::span<const Preset> presets();

/// Throws an InputError that lists the names, if there is no such preset.
const Preset& find_preset(std::string_view name);

/// The preset with this normalisation, or null if there is none.
const Preset* preset_of(const Preprocessing& steps);

struct Labels {
    std::vector<std::string> names;
    std::vector<std::string> ids;  ///< Other names for the classes, such as WordNet ids.
    int first_number = 0;  ///< 1 if their file counts from 1, as a data list may then do too.

    bool operator==(const Labels&) const = default;
};

/// Stands for ImageNet's 1,000 labels where a file's name is expected.
constexpr std::string_view kImageNetLabels = "imagenet";

/// The settings from one source. A missing one is filled in from a source of lower priority.
struct ModelSettings {
    std::optional<Fit> fit;
    std::optional<PictureSize> resize;
    std::optional<Interpolation> interpolation;
    std::optional<CropRounding> rounding;
    std::optional<SampleRange> sample_range;
    std::optional<std::string> preset;  ///< The next three override it.
    std::optional<ChannelOrder> order;
    std::optional<std::vector<float>> mean;  ///< One for each channel, or one for all.
    std::optional<std::vector<float>> deviation;
    std::optional<PictureSize> size;
    std::optional<std::string> output_name;
    std::optional<OutputKind> output;
    std::optional<Task> task;
    std::optional<Head> head;
    std::map<std::string, Path> inputs;  ///< The file for each input that is held, by its name.
    std::optional<Labels> labels;
    std::optional<Path> labels_file;
    bool labels_are_stored = false;  ///< From a card, which loads even if they do not fit.
    std::optional<std::string> title;
    std::optional<std::string> training_data;
    std::optional<std::string> accuracy;
    std::optional<std::string> licence;
    std::optional<Path> weights;  ///< A folder of an older program's files. No card holds this.

    bool states_values() const { return preset || (mean && deviation); }
    /// Returns these settings, with the gaps filled from `lower`.
    ModelSettings over(const ModelSettings& lower) const;
    /// Returns the settings that differ from `earlier`, with those that depend on them.
    ModelSettings since(const ModelSettings& earlier) const;
    bool operator==(const ModelSettings&) const = default;
};

/// Parses "224x288", width first, or one number for a square. None if it is neither.
std::optional<PictureSize> parse_picture_size(std::string_view text);

/// Parses "0,4095" or "each". None if it is neither.
std::optional<SampleRange> parse_sample_range(std::string_view text);
std::string format_sample_range(const SampleRange& range);

/// Parses one or three finite numbers, separated by commas or spaces. None for anything else.
std::optional<std::vector<float>> parse_channel_numbers(std::string_view text);

}  // namespace convscope
