#include "engine/data/class_finder.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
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

/// How closely a label matches, from the closest.
enum class Likeness : std::uint8_t { Whole, Synonym, Words, Part, None };

Likeness likeness_of(const std::string& label, const std::string& wanted) {
    if (label == wanted) return Likeness::Whole;
    if (fmt::format(", {},", label).find(fmt::format(", {},", wanted)) != std::string::npos)
        return Likeness::Synonym;
    const auto as_words = [](std::string text) {
        std::ranges::replace_if(text, [](char c) { return c == ',' || c == '-'; }, ' ');
        return fmt::format(" {} ", text);
    };
    if (as_words(label).find(as_words(wanted)) != std::string::npos) return Likeness::Words;
    return label.find(wanted) != std::string::npos ? Likeness::Part : Likeness::None;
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

int class_meant_by(const Model& model, std::string_view text) {
    if (const auto index = parse_integer(text)) {
        if (*index >= 0 && *index <= kLargestTensor) return static_cast<int>(*index);
        throw InputError(
            fmt::format("--class: '{}' is not a class's index, which is from 0", text));
    }
    const Labels& labels = model.card.labels;
    if (labels.names.empty()) {
        throw InputError(
            fmt::format("--class: {} has no labels to find '{}' among; give a number, or --labels",
                        model.name, text));
    }
    const std::string wanted = key_of(trimmed(text));
    std::vector<int> best;
    Likeness closest = Likeness::Part;
    for (int i = 0; i < model.class_count(); ++i) {
        const bool is_id = i < std::ssize(labels.ids) && key_of(labels.ids[i]) == wanted;
        const Likeness likeness =
            is_id ? Likeness::Whole : likeness_of(key_of(model.label(i)), wanted);
        if (likeness < closest) best.clear();
        closest = std::min(closest, likeness);
        if (likeness == closest) best.push_back(i);
    }
    if (best.size() == 1) return best[0];
    if (best.empty())
        throw InputError(fmt::format("--class: no label of {} holds '{}'", model.name, text));
    constexpr std::size_t kMostListed = 40;
    std::vector<std::string> names;
    for (const int index : std::span(best).first(std::min(best.size(), kMostListed)))
        names.push_back(fmt::format("{} ({})", model.label(index), index));
    throw InputError(
        fmt::format("--class: '{}' matches {} classes; give one by name or number: {}{}", text,
                    best.size(), fmt::join(names, "; "), best.size() > kMostListed ? "; ..." : ""));
}

}  // namespace convscope
