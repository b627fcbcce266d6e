// The model card: settings as JSON, within a model or beside it. docs/formats.md gives the format.
#pragma once

#include <string>

#include "engine/model/card/settings.hpp"

namespace convscope {

/// The name of a file of labels is taken from `folder`.
ModelSettings parse_card(std::string_view text, const Path& folder);
std::string card_text(const ModelSettings& settings, const Path& folder);

/// `name.convscope.json` for `name.onnx`.
Path card_file_of(const Path& model);

/// Empty settings if there is no such file.
ModelSettings read_card_beside(const Path& model);

}  // namespace convscope
