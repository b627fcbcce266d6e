#pragma once

#include "engine/data/dataset.hpp"

namespace convscope {

/// The files and labels of a table with a column of each, as editors and spreadsheets save it.
Dataset open_labelled_list(const Path& list, const Model& model);
/// Parses such a table from memory. Its relative paths start from `folder`.
Dataset parse_labelled_list(std::string_view bytes, const Path& folder, const Model& model);

/// The files of such a table, which need have no labels. Empty if its first lines name no input.
std::vector<Path> files_in_list(const Path& list);

}  // namespace convscope
