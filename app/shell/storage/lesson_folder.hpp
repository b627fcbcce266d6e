#pragma once

#include "app/shell/storage/saved_view.hpp"

namespace convscope::app {

/// Writes the steps into `folder`, with copies of the pictures and models that they need, so that
/// it can be moved. Copies that only the lesson before needed are removed; returns whether there
/// were any. A failure leaves the folder as it was.
bool write_lesson(const Path& folder, std::vector<SavedView> steps);

}  // namespace convscope::app
