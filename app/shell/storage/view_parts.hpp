#pragma once

#include <memory>
#include <optional>

#include "app/shell/storage/saved_view.hpp"

namespace convscope::app {

/// Adds the files of the view that will not outlast the program, such as those that Python hands
/// over.
void add_temporary_parts(const SavedView& view, const Model& model, std::vector<SavedPart>& parts);

/// Has the view name the parts, which lie in `home`.
void name_parts(SavedView& view, std::span<const SavedPart> parts, const Path& home);

/// Writes the parts to a new folder beside `file`, and then a view that names them. Nothing but
/// `file` is replaced, and a failure leaves nothing behind.
void write_view_with(const Path& file, SavedView view, std::span<const SavedPart> parts);

}  // namespace convscope::app
