#pragma once

#include <optional>
#include <span>
#include <string>

#include "app/shell/storage/saved_view.hpp"

namespace convscope::app {

/// What the command line says about what to show. It outranks saved views.
struct ViewFlags {
    std::optional<std::string> model;
    bool is_partial = false;
    std::optional<Path> input;
    std::optional<Order> order;
    std::optional<RangeScope> range;
    // The rest say where to start, so they hold for the first view only.
    std::optional<std::string> view;
    std::optional<std::string> layer;
    std::optional<int> channel;
    std::optional<std::string> method;
    std::optional<std::string> sweep;
    std::optional<int> box;
    std::optional<float> confidence;
    std::optional<float> overlap;
    std::optional<std::string> class_name;
    std::optional<int> class_index;  ///< What that name means, once there is a model.
    std::optional<std::string> other_model;
    std::optional<std::string> folder_order;

    /// `views` is not empty.
    void apply_to(std::span<SavedView> views) const;
    void apply_to(SavedFields& fields) const;
};

}  // namespace convscope::app
