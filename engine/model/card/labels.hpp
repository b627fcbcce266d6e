// Files that name a model's classes.
#pragma once

#include "engine/model/card/settings.hpp"

namespace convscope {

/// Parses lines or a table of names, perhaps with their numbers or WordNet ids, or a JSON or Python
/// list or dict. The count `classes` tells a title or a comment from a name where nothing else
/// does.
Labels parse_labels(std::string_view bytes, int classes);

/// `file` may also be kImageNetLabels.
Labels read_labels(const Path& file, int classes);

}  // namespace convscope
