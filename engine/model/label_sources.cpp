#include "engine/model/label_sources.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/io/unicode.hpp"
#include "engine/model/card/labels.hpp"
#include "engine/model/card/library_config.hpp"
#include "engine/model/output_kind.hpp"
#include "engine/model/target.hpp"
#include "engine/runtime/runner.hpp"

namespace convscope {
namespace {

constexpr int kImageNetClasses = 1000;

/// How many names a file for this model holds. A single value may have one, or two.
int names_wanted(const Model& model) {
    if (model.detector) return model.detector->classes;
    if (gives_class_maps(model)) return model.graph->tensors[scores_of(model)].layout().channels;
    return std::max(model.output_count(), 2);
}

bool are_imagenets(const Labels& labels) {
    return std::ssize(labels.names) == kImageNetClasses &&
           (caseless(labels.names[0]).starts_with("tench") || labels.names[0] == "n01440764");
}

/// Fits the labels to the model's classes. Throws an InputError if there are too many or too few.
Labels fitted(Labels labels, const Model& model) {
    const auto count = std::ssize(labels.names);
    const int classes = model.output_count();
    const int wanted = names_wanted(model);
    if (count == 0 || count == classes || count == wanted || wanted == 0 ||
        (wanted == 1 && count == 2 && !model.detector) || !model.has_classes())
        return labels;
    // TensorFlow's ImageNet models keep class 0 for the background.
    if (classes == kImageNetClasses + 1 && are_imagenets(labels)) {
        labels.names.insert(labels.names.begin(), "background");
        if (!labels.ids.empty()) labels.ids.insert(labels.ids.begin(), "background");
        labels.first_number = 0;
        return labels;
    }
    throw InputError(
        fmt::format("there {} {} label{} for {} classes{}", count == 1 ? "is" : "are", count,
                    count == 1 ? "" : "s", names_wanted(model),
                    count == names_wanted(model) + 1
                        ? fmt::format("; if '{:.40}' is a title, put # before it", labels.names[0])
                        : ""));
}

Labels labels_in(const Path& file, const Model& model) {
    return naming_file(file, [&] { return fitted(read_labels(file, names_wanted(model)), model); });
}

void take_stated(Model& model, const ModelSettings& stated) {
    if (stated.labels_file && stated.labels_file != kImageNetLabels)
        require_readable(*stated.labels_file);
    try {
        model.card.labels = stated.labels_file ? labels_in(*stated.labels_file, model)
                                               : fitted(stated.labels.value(), model);
        model.card.labels_file = stated.labels_file;
    } catch (const InputError& error) {
        if (!stated.labels_are_stored) throw;
        model.unused_labels = fmt::format("the card's labels are not used: {}", error.what());
    }
}

/// The labels that the model itself holds, in a ZipMap or in Ultralytics' metadata.
Labels labels_within(const Model& model) try {
    if (!model.graph->class_names.empty()) return fitted({model.graph->class_names}, model);
    const auto names = model.metadata.find("names");
    if (names == model.metadata.end()) return {};
    return fitted(parse_labels(names->second, names_wanted(model)), model);
} catch (const InputError&) {
    return {};
}

/// The files beside the model that may hold its labels, the likeliest first.
std::vector<Path> files_that_may_name_classes(const Path& model) try {
    const std::string stem = caseless(model.stem().native());
    std::vector<std::string> names{stem + ".labels", stem + "_labels", stem + "-labels",
                                   stem + "_classes", stem};
    const bool is_alone = is_alone_in_folder(model);
    if (is_alone) names.insert(names.end(), {"labels", "classes", "synset"});
    const std::vector<Path> beside =
        list_folder(model.has_parent_path() ? model.parent_path() : ".");
    std::vector<Path> files;
    for (const std::string& name : names) {
        std::ranges::copy_if(beside, std::back_inserter(files), [&](const Path& file) {
            const std::string extension = extension_of(file);
            return (extension == ".txt" || extension == ".json") &&
                   caseless(file.stem().native()) == name;
        });
    }
    if (is_alone) files.push_back(config_folder_of(model) / "config.json");
    return files;
} catch (const FileError&) {
    return {};  // A model can be readable in a folder that cannot be listed.
}

bool take_file_beside(Model& model) {
    if (model.is_in_memory) return false;
    for (const Path& file : files_that_may_name_classes(model.file)) {
        try {
            Labels labels = labels_in(file, model);
            // transformers fills these in where nobody gave names.
            if (labels.names.empty() || labels.names[0] == "LABEL_0") continue;
            model.card.labels = std::move(labels);
            model.card.labels_file = file;
            return true;
        } catch (const InputError&) {
            continue;  // Nobody said that this file holds labels.
        }
    }
    return false;
}

/// Whether two samples have their ImageNet classes among the top five, under any preprocessing. A
/// model with other classes passes by chance less than once in 1,000.
bool samples_confirm_imagenet(const Model& model) {
    const std::array<std::pair<const char*, std::vector<int>>, 2> known{
        {{"cat.jpg", {281, 282, 285}},  // Tabby, tiger cat, Egyptian cat.
         {"coffee.jpg", {967, 968}}}};  // Espresso, cup.
    constexpr int kTop = 5;
    const int background = model.output_count() - kImageNetClasses;
    Runner runner(
        make_plan(model.graph, kernels::DeviceKind::Cpu, {.keep = std::vector{model.output()}}));
    const auto confirms = [&](const Preprocessing& steps) {
        return std::ranges::all_of(known, [&](const auto& sample) {
            const Tensor input =
                preprocess(read_image(assets_folder() / "samples/photos" / sample.first), steps,
                           model.input().layout().as_picture());
            const Floats output = runner.run(input.values)->read(model.output()).values;
            return std::ranges::any_of(sample.second, [&](int index) {
                const float own = output[index + background];
                return std::ranges::count_if(output,
                                             [own](float other) { return !(other < own); }) <= kTop;
            });
        });
    };
    if (!model.unstated.values) return confirms(model.card.preprocessing);
    return std::ranges::any_of(
        std::array{"torchvision", "caffe", "-1..1", "raw"}, [&](const char* name) {
            return confirms(find_preset(name).for_channels(model.input().layout().channels));
        });
}

bool has_imagenet_classes(Model& model) {
    const int background = model.output_count() - kImageNetClasses;
    if (!model.takes_images() || (background != 0 && background != 1)) return false;
    // The check runs the model, so its result is kept when the settings change.
    if (model.imagenet_output != model.output() && samples_confirm_imagenet(model))
        model.imagenet_output = model.output();
    return model.imagenet_output == model.output();
}

}  // namespace

void settle_labels(Model& model, const ModelSettings& stated) {
    if (stated.labels || stated.labels_file) return take_stated(model, stated);
    if (!model.has_classes()) {
        // Maps are a segmentation if the files name as many classes.
        const bool is_own = model.output() == default_output(*model.graph);
        if (!is_own || !gives_class_maps(model) || model.is_task_stated || !take_file_beside(model))
            return;
        if (std::ssize(model.card.labels.names) == names_wanted(model)) return;
        model.card.labels = {};
        return model.card.labels_file.reset();
    }
    if (have_same_classes(*model.graph, model.output(), default_output(*model.graph))) {
        model.card.labels = labels_within(model);
        if (!model.card.labels.names.empty() || take_file_beside(model)) return;
    }
    if (model.gives_classes() && has_imagenet_classes(model))
        take_stated(model, {.labels_file = kImageNetLabels});
}

}  // namespace convscope
