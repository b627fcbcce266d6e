#pragma once

#include <memory>
#include <optional>

#include "app/shell/storage/saved_view.hpp"
#include "engine/evolve/individual.hpp"

namespace convscope::app {

/// What a view shows that is in no file yet.
struct ViewParts {
    std::shared_ptr<const Model> trained;
    std::shared_ptr<const LiveInput> frame;
    std::optional<Individual> individual;
};

/// Writes the parts to a new folder beside `file`, and then a view that names them. Nothing but
/// `file` is replaced, and a failure leaves nothing behind.
void write_view_with(const Path& file, SavedView view, const ViewParts& parts);

}  // namespace convscope::app
