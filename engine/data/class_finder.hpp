#pragma once

#include <span>
#include <unordered_map>

#include "engine/model/model.hpp"

namespace convscope {

/// Finds a class by its label, its id or its number. `model` must outlive it.
class ClassFinder {
public:
    explicit ClassFinder(const Model& model);

    /// Class numbers start at 1 if the model's labels do, unless the data's `names` include 0.
    void count_as(std::span<const std::string> names);

    bool knows(std::string_view name) const { return look_up(name).has_value(); }
    /// Throws an InputError if there is no such class, or several.
    int find(std::string_view name) const;

private:
    std::optional<int> look_up(std::string_view name) const;

    const Model& model_;
    std::unordered_map<std::string, int> by_name_;
    int first_number_ = 0;
};

/// The class that the user means: its index from 0, its label or id, or a part of just one label.
/// Throws an InputError that lists the matches, if there are several.
int class_meant_by(const Model& model, std::string_view text);

}  // namespace convscope
