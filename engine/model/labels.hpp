// Files that name a model's classes.
#pragma once

#include "engine/model/settings.hpp"

namespace convscope {

/// A name on each line, perhaps after its number or WordNet id; or JSON: a list, an object keyed by
/// number, or Hugging Face's config.json.
Labels parse_labels(std::string_view bytes);

/// `file` may also be kImageNetLabels.
Labels read_labels(const Path& file);

/// A file beside the model with a usual name, such as labels.txt, and exactly `count` labels.
std::optional<Path> find_labels_beside(const Path& model, int count);

}  // namespace convscope
