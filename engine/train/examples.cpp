#include "engine/train/examples.hpp"

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/model/dataset.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

constexpr int kKeptBackEvery = 5;

template <class IsWanted>
Examples load_examples(const Dataset& dataset, const Model& model, IsWanted is_wanted) {
    Examples examples{model.input().layout().as_picture()};
    std::vector<int> items;
    for (int item = 0; item < std::ssize(dataset.labels); ++item) {
        if (!is_wanted(item)) continue;
        items.push_back(item);
        examples.labels.push_back(dataset.labels[item]);
    }
    if (examples.count() * model.input().count() > kLargestTensor) {
        throw InputError(fmt::format("{} examples are past the limit of {} values in all",
                                     examples.count(), kLargestTensor));
    }
    examples.values.resize(examples.count() * model.input().count());
    const auto load = [&](int i) { return dataset.load(items[i]); };
    for (const std::exception_ptr& error :
         load_in_parallel(examples.count(), load, examples.values)) {
        if (error) std::rethrow_exception(error);
    }
    return examples;
}

}  // namespace

Tensor Examples::item(int index) const {
    const auto first = values.begin() + index * element_count(shape);
    return {shape, {first, first + element_count(shape)}};
}

Course load_course(const Path& data, const Model& model) {
    std::error_code ignored;
    const bool means_samples = data == kSampleDigits && !std::filesystem::exists(data, ignored);
    const Path path = means_samples ? assets_folder() / "digits" : data;
    const auto training = is_folder(path) ? find_idx(path, "train-", "images") : std::nullopt;
    const Dataset all = open_dataset(training.value_or(path), model);
    if (const auto test = training ? find_idx(path, "t10k-", "images") : std::nullopt) {
        const auto every = [](int /*item*/) { return true; };
        return {load_examples(all, model, every),
                load_examples(open_dataset(*test, model), model, every)};
    }
    if (all.labels.size() < kKeptBackEvery)
        throw FileError(path, fmt::format("training needs {} examples at least", kKeptBackEvery));
    return {load_examples(all, model, [](int item) { return item % kKeptBackEvery != 0; }),
            load_examples(all, model, [](int item) { return item % kKeptBackEvery == 0; })};
}

}  // namespace convscope
