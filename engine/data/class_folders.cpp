#include "engine/data/class_folders.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/data/class_finder.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

using Names = std::vector<std::string>;

bool is_number(const std::string& name) {
    return parse_integer(name).has_value();
}

bool names_a_split(const std::string& name) {
    constexpr auto kSplits = std::to_array<std::string_view>(
        {"train", "training", "test", "testing", "val", "valid", "validation"});
    return std::ranges::count(kSplits, ascii_lowercase(name)) > 0;
}

/// All the class names in the order of torchvision's ImageFolder, if the folders determine them.
std::optional<Names> sorted_class_names(const Names& used, const Names& all, int classes) {
    Names names = std::ssize(used) == classes ? used : all;
    if (std::ssize(names) != classes) {
        // Of the folders 0, 1, 2 and so on, a test set may lack some.
        names.resize(classes);
        for (int i = 0; i < classes; ++i) names[i] = std::to_string(i);
    }
    std::ranges::sort(names);
    const auto is_among = [&](const std::string& name) {
        return std::ranges::binary_search(names, name);
    };
    return std::ranges::all_of(used, is_among) ? std::optional(names) : std::nullopt;
}

std::vector<int> places_in(const Names& sorted, const Names& names) {
    std::vector<int> places;
    for (const std::string& name : names)
        places.push_back(static_cast<int>(std::ranges::lower_bound(sorted, name) - sorted.begin()));
    return places;
}

class FolderClasses {
public:
    /// `used` are the folders with pictures in them.
    FolderClasses(const Model& model, Names used, const Names& all)
        : model_(model),
          finder_(model),
          used_(std::move(used)),
          sorted_(sorted_class_names(used_, all, model.class_count())) {
        finder_.count_as(used_);
    }

    /// Returns each folder's class index. Sets `names` if the folders' sorted order decides.
    std::vector<int> classes(std::optional<FolderOrder> order, Names& names) const {
        const bool are_numbers = std::ranges::all_of(used_, is_number);
        const bool has_labels = !model_.card.labels.names.empty();
        if (order == FolderOrder::Name || (!has_labels && !are_numbers && !order)) {
            std::vector<int> places = by_name();
            names = sorted_.value();
            return places;
        }
        if (has_labels || !are_numbers) return by_label();
        const std::vector<int> numbered = by_number();
        if (order || !sorted_) return numbered;
        const std::vector<int> named = by_name();
        const auto [one, other] = std::ranges::mismatch(numbered, named);
        if (one == numbered.end()) return numbered;
        throw InputError(fmt::format(
            "the folder '{}' is class {} by its number, and class {} among the sorted names, as "
            "torchvision's ImageFolder has it; give --folder-order number or --folder-order name",
            used_[one - numbered.begin()], *one, *other));
    }

private:
    std::vector<int> by_label() const {
        std::vector<int> classes;
        for (const std::string& name : used_) classes.push_back(finder_.find(name));
        return classes;
    }

    /// Takes the folders' names as class numbers, from 1 if they are exactly 1 to the class count.
    std::vector<int> by_number() const {
        std::vector<int> from_one(model_.class_count());
        std::iota(from_one.begin(), from_one.end(), 1);
        std::vector<std::int64_t> numbers;
        for (const std::string& name : used_) numbers.push_back(parse_integer(name).value_or(0));
        std::vector<std::int64_t> rising = numbers;
        std::ranges::sort(rising);
        if (!std::ranges::equal(rising, from_one)) return by_label();
        std::ranges::transform(numbers, from_one.begin(),
                               [](std::int64_t number) { return number - 1; });
        return from_one;
    }

    std::vector<int> by_name() const {
        if (std::ranges::all_of(used_, names_a_split))
            throw InputError(fmt::format(
                "these folders are splits, and not classes; name one, such as '{}'", used_[0]));
        if (sorted_) return places_in(*sorted_, used_);
        throw InputError(
            fmt::format("there are {} class folders for the {} classes of {}, so their order does "
                        "not tell which is which; give --labels",
                        used_.size(), model_.class_count(), model_.name));
    }

    const Model& model_;
    ClassFinder finder_;
    Names used_;
    std::optional<Names> sorted_;
};

}  // namespace

Dataset open_class_folders(const Path& root, const Model& model, std::optional<FolderOrder> order) {
    Names all;
    Names used;
    std::vector<std::vector<Path>> contents;
    for (const Path& folder : list_folder(root)) {
        if (!is_folder(folder)) continue;
        all.push_back(folder.filename());
        std::vector<Path> files = inputs_in(folder);
        if (files.empty()) continue;
        used.push_back(all.back());
        contents.push_back(std::move(files));
    }
    Dataset dataset;
    if (used.empty()) return dataset;
    const std::vector<int> classes =
        FolderClasses(model, used, all).classes(order, dataset.class_names);
    for (std::size_t i = 0; i < used.size(); ++i) {
        dataset.files.insert(dataset.files.end(), contents[i].begin(), contents[i].end());
        dataset.labels.resize(dataset.files.size(), classes[i]);
    }
    return dataset;
}

}  // namespace convscope
