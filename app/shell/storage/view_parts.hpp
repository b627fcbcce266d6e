#pragma once

#include <memory>
#include <optional>

#include "app/shell/storage/saved_view.hpp"

namespace convscope::app {

/// Has the view name the parts, which lie in `home`.
void name_parts(SavedView& view, std::span<const SavedPart> parts, const Path& home);

/// Writes the parts to a new folder beside `file`, and then a view that names them. Nothing but
/// `file` is replaced, and a failure leaves nothing behind.
void write_view_with(const Path& file, SavedView view, std::span<const SavedPart> parts);

}  // namespace convscope::app
