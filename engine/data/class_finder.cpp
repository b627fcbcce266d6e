#include "engine/data/class_finder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/io/table.hpp"
#include "engine/io/unicode.hpp"

namespace convscope {
namespace {

constexpr int kAmbiguous = -1;

std::string key_of(std::string_view name) {
    if (const auto number = parse_whole_number(name)) return std::to_string(*number);
    std::string key = caseless(name);
    std::ranges::replace(key, '_', ' ');
    return key;
}

}  // namespace

ClassFinder::ClassFinder(const Model& model)
    : model_(model), first_number_(model.card.labels.first_number) {
    const Labels& labels = model.card.labels;
    const auto add = [this](std::string_view name, int index) {
        const auto [entry, is_new] = by_name_.emplace(key_of(name), index);
        if (!is_new && entry->second != index) entry->second = kAmbiguous;
    };
    const int named = labels.names.empty() ? 0 : model.class_count();
    for (int i = 0; i < named; ++i) add(model.label(i), i);
    for (int i = 0; i < std::min<int>(model.class_count(), std::ssize(labels.ids)); ++i)
        add(labels.ids[i], i);
    // A folder may be named by the label's whole line, such as "0 cat".
    for (int i = 0; i < named; ++i)
        by_name_.emplace(key_of(fmt::format("{} {}", i + first_number_, model.label(i))), i);
}

void ClassFinder::count_as(std::span<const std::string> names) {
    if (std::ranges::count(names, 0, parse_whole_number) > 0) first_number_ = 0;
}

int ClassFinder::find(std::string_view name) const {
    const std::optional<int> index = look_up(name);
    if (!index) {
        throw InputError(fmt::format("'{}' is neither a label of {} nor a number from {} to {}",
                                     name, model_.name, first_number_,
                                     first_number_ + model_.class_count() - 1));
    }
    if (*index == kAmbiguous)
        throw InputError(fmt::format("several classes are called '{}'; use its number", name));
    return *index;
}

std::optional<int> ClassFinder::look_up(std::string_view name) const {
    if (const auto found = by_name_.find(key_of(name)); found != by_name_.end())
        return found->second;
    const auto number = parse_whole_number(name);
    if (!number || *number < first_number_ || *number - first_number_ >= model_.class_count())
        return std::nullopt;
    return static_cast<int>(*number - first_number_);
}

}  // namespace convscope
