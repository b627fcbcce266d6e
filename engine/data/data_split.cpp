#include "engine/data/data_split.hpp"

#include <map>
#include <numeric>

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"

namespace convscope {
namespace {

constexpr int kKeptBackEvery = 5;

Examples load_examples(const Dataset& dataset, const Model& model, DataSplit& split,
                       const kernels::Interrupt& interrupt) {
    std::vector<int> items(dataset.labels.size());
    std::iota(items.begin(), items.end(), 0);
    const std::int64_t values = model.input().count();
    if (std::ssize(items) * values > kLargestTensor) {
        throw InputError(fmt::format("{} examples are past the limit of {} values in all",
                                     items.size(), kLargestTensor));
    }
    Examples examples{model.input().layout().as_picture(), Floats(items.size() * values)};
    const auto leave_out = [&](const std::string& why) { split.left_out.push_back(why); };
    for (const int item : load_items(dataset, model, items, examples.values, leave_out, interrupt))
        examples.labels.push_back(dataset.labels[item]);
    if (examples.labels.empty())
        throw InputError("no image could be read; " + split.left_out.back());
    examples.values.resize(examples.count() * values);
    return examples;
}

/// Holds out the first of every five examples of each class, unless it is the class's only one.
Examples keep_back(Examples& all) {
    const std::int64_t values = element_count(all.shape);
    std::map<int, int> totals;
    for (const int label : all.labels) ++totals[label];
    std::map<int, int> seen;
    Examples test{all.shape};
    test.values.reserve((all.count() / kKeptBackEvery + totals.size()) * values);
    int kept = 0;
    for (int item = 0; item < all.count(); ++item) {
        const int label = all.labels[item];
        const auto first = all.values.begin() + item * values;
        if (seen[label]++ % kKeptBackEvery == 0 && totals[label] > 1) {
            test.values.insert(test.values.end(), first, first + values);
            test.labels.push_back(label);
        } else {
            if (kept != item) std::copy_n(first, values, all.values.begin() + kept * values);
            all.labels[kept++] = label;
        }
    }
    all.labels.resize(kept);
    all.values.resize(kept * values);
    return test;
}

}  // namespace

Tensor Examples::item(int index) const {
    const auto first = values.begin() + index * element_count(shape);
    return {shape, {first, first + element_count(shape)}};
}

DataSplit load_split(const Path& data, const Model& model, std::optional<FolderOrder> order,
                     const kernels::Interrupt& interrupt) {
    std::error_code ignored;
    const bool means_samples = data == kSampleDigits && !std::filesystem::exists(data, ignored);
    const Path path = means_samples ? assets_folder() / "digits" : data;
    const auto training = is_folder(path) ? find_idx(path, "train-", "images") : std::nullopt;
    const Dataset all = open_dataset(training.value_or(path), model, order);
    DataSplit split{.framing = all.framing, .class_names = all.class_names};
    split.training = load_examples(all, model, split, interrupt);
    if (const auto test = training ? find_idx(path, "t10k-", "images") : std::nullopt) {
        split.test = load_examples(open_dataset(*test, model), model, split, interrupt);
        return split;
    }
    if (split.training.count() < kKeptBackEvery)
        throw FileError(path, fmt::format("training needs {} examples at least", kKeptBackEvery));
    split.test = keep_back(split.training);
    if (split.test.count() == 0)
        throw FileError(path,
                        "every class has only one example, so none can be kept back as a test");
    return split;
}

}  // namespace convscope
