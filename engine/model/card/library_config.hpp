// The files that timm and transformers save beside a model.
#pragma once

#include "engine/model/card/settings.hpp"

namespace convscope {

struct LibraryConfig {
    ModelSettings settings;  ///< `size` is the size that the library feeds.
    std::optional<int> classes;
};

/// Reads the settings for an input of this size, or else of the library's own. None if there is no
/// such file, or if it does not say all that is needed.
std::optional<LibraryConfig> read_library_config(const Path& model,
                                                 std::optional<PictureSize> input);

/// The same from the JSON text of a timm model's `pretrained_cfg`.
std::optional<LibraryConfig> parse_timm_config(std::string_view text,
                                               std::optional<PictureSize> input);

/// The model's folder; or the one above, where the model lies in the `onnx` folder of a repository.
Path config_folder_of(const Path& model);

/// Whether no other ONNX file shares the folder, so that what lies there is this model's.
bool is_alone_in_folder(const Path& model);

}  // namespace convscope
