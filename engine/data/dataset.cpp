#include "engine/data/dataset.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/data/class_folders.hpp"
#include "engine/data/labelled_list.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

/// Whether the ink fits a box of 20/28 of the frame and has its centre of mass in the middle.
bool is_framed_as_digit(const Image& image) {
    double mass = 0;
    std::array<double, 2> moments{};
    std::array<int, 2> least{image.width, image.height};
    std::array<int, 2> most{};
    for (int i = 0; i < std::ssize(image.samples); ++i) {
        if (image.samples[i] == 0) continue;
        mass += image.samples[i];
        const std::array place{i % image.width, i / image.width};
        for (const int axis : {0, 1}) {
            moments[axis] += image.samples[i] * (place[axis] + 0.5);
            least[axis] = std::min(least[axis], place[axis]);
            most[axis] = std::max(most[axis], place[axis]);
        }
    }
    const std::array sides{image.width, image.height};
    return mass > 0 && std::ranges::all_of(std::array{0, 1}, [&](int axis) {
               return 28 * (most[axis] - least[axis] + 1) <= 20 * sides[axis] &&
                      std::abs(moments[axis] / mass - sides[axis] / 2.0) <= 1.5;
           });
}

/// Whether the digits are already boxed and centred, as MNIST's own are.
bool holds_framed_digits(const IdxArray& images) {
    constexpr int kEnough = 200;
    const auto count = static_cast<int>(std::min<std::int64_t>(images.shape[0], kEnough));
    for (int item = 0; item < count; ++item) {
        if (!is_framed_as_digit(image_in(images, item))) return false;
    }
    return true;
}

Dataset open_idx(const Path& images_file, const Model& model) {
    const std::string name = images_file.filename();
    const std::string set = name.substr(0, name.find("images"));
    const auto labels_file =
        find_idx(std::filesystem::absolute(images_file).parent_path(), set, "labels");
    if (!labels_file) throw FileError(images_file, "there is no " + set + "labels file beside it");
    const std::shared_ptr<const IdxArray> images = read_idx_images(images_file);
    const IdxArray labels = read_idx(*labels_file);
    if (labels.shape != Shape{images->shape[0]}) {
        throw FileError(images_file,
                        fmt::format("images of {} do not go with labels of {}",
                                    format_shape(images->shape), format_shape(labels.shape)));
    }
    const Shape shape{1, 1, images->shape[1], images->shape[2]};
    const std::optional<Framing> framing =
        idx_framing({static_cast<int>(shape[3]), static_cast<int>(shape[2])}, model);
    if (!framing) {
        throw FileError(images_file,
                        fmt::format("the images are {}, and {} takes {}", format_shape(shape),
                                    model.name, format_shape(model.input().shape)));
    }
    if (std::ranges::any_of(labels.bytes,
                            [&](int label) { return label >= model.class_count(); })) {
        throw FileError(*labels_file, fmt::format("there are labels beyond the {} classes of {}",
                                                  model.class_count(), model.name));
    }
    if (labels.bytes.empty()) return {};
    if (model.unstated.values) {
        Model framed = model;
        framed.unstated.fit = false;
        require_preprocessing(framed, images_file, image_in(*images, 0));
    }
    const bool stays_digit =
        model.card.preprocessing.framing.fit == Fit::Digit && holds_framed_digits(*images);
    return {.files = idx_picture_paths(images_file),
            .labels = {labels.bytes.begin(), labels.bytes.end()},
            .framing = stays_digit ? std::nullopt : framing};
}

Dataset open_any(const Path& path, const Model& model, std::optional<FolderOrder> order) {
    if (is_folder(path)) {
        const auto test_images = find_idx(path, "t10k-", "images");
        return test_images ? open_idx(*test_images, model) : open_class_folders(path, model, order);
    }
    require_readable(path);
    return is_named_as_idx_images(path) ? open_idx(path, model) : open_labelled_list(path, model);
}

}  // namespace

std::optional<Path> find_idx(const Path& folder, const std::string& set, const std::string& kind) {
    for (const Path& file : list_folder(folder)) {
        const std::string name = file.filename();
        if (name.starts_with(set + kind) && name.find("idx") != std::string::npos &&
            !is_folder(file)) {
            return file;
        }
    }
    return std::nullopt;
}

Dataset open_dataset(const Path& path, const Model& model, std::optional<FolderOrder> order) {
    if (model.card.is_embedding) {
        throw InputError(
            fmt::format("{} gives an embedding; if its values are classes, give --labels or "
                        "--output-kind logits",
                        model.name));
    }
    if (!model.gives_classes()) throw InputError(model.name + " gives no classes to score");
    Dataset dataset = naming_file(path, [&] { return open_any(path, model, order); });
    if (dataset.labels.empty()) {
        throw FileError(path,
                        "no labelled images found; give MNIST's IDX files, a folder for each "
                        "class, or a list of two columns: the path, then the label");
    }
    return dataset;
}

std::string Dataset::class_name(const Model& model, int index) const {
    const bool is_named_by_folder =
        model.card.labels.names.empty() && index < std::ssize(class_names);
    return is_named_by_folder ? class_names[index] : model.label(index);
}

std::vector<int> load_items(const Dataset& dataset, const Model& model, std::span<const int> items,
                            Floats& batch, const LeftOut& left_out,
                            const kernels::Interrupt& interrupt) {
    const std::int64_t item_values = model.input().count();
    const auto load = [&](int i) {
        if (interrupt && interrupt()) throw InputError("the examples were not all read");
        return load_input(dataset.files[items[i]], model);
    };
    const std::vector<std::exception_ptr> errors =
        load_in_parallel(static_cast<int>(items.size()), load, batch);
    std::vector<int> loaded;
    for (int i = 0; i < std::ssize(items); ++i) {
        try {
            if (errors[i]) std::rethrow_exception(errors[i]);
        } catch (const FileError& error) {
            left_out(error.what());
            continue;
        }
        if (i != std::ssize(loaded)) {
            std::copy_n(batch.begin() + i * item_values, item_values,
                        batch.begin() + std::ssize(loaded) * item_values);
        }
        loaded.push_back(items[i]);
    }
    return loaded;
}

}  // namespace convscope
