// The model card: settings as JSON, within a model or beside it. docs/formats.md gives the format.
#pragma once

#include <string>

#include "engine/model/card/settings.hpp"

namespace convscope {

/// Parses a card. The path of a labels file in it is relative to `folder`.
ModelSettings parse_card(std::string_view text, const Path& folder);
std::string card_text(const ModelSettings& settings, const Path& folder);

/// Returns `name.convscope.json` for `name.onnx`.
Path card_file_of(const Path& model);

ModelSettings read_card(const Path& file);

/// Reads the model's card file, or returns empty settings if there is none.
ModelSettings read_card_beside(const Path& model);

}  // namespace convscope
