#include "engine/model/dataset.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/idx.hpp"
#include "engine/io/label_list.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

constexpr int kWidestBorder = 4;

/// Finds a class by its label, its id or its number.
class ClassFinder {
public:
    explicit ClassFinder(const Model& model) : model_(model) {
        for (const auto* names : {&model.card.labels.names, &model.card.labels.ids}) {
            for (int i = 0; i < std::min<int>(model.class_count(), std::ssize(*names)); ++i) {
                const auto [entry, is_new] = by_name_.emplace(key((*names)[i]), i);
                if (!is_new && entry->second != i) entry->second = kAmbiguous;
            }
        }
    }

    bool knows(const std::string& name) const { return look_up(name).has_value(); }

    int find(const std::string& name) const {
        const std::optional<int> index = look_up(name);
        if (!index) {
            throw InputError(fmt::format("'{}' is neither a label of {} nor a number from 0 to {}",
                                         name, model_.name, model_.class_count() - 1));
        }
        if (*index == kAmbiguous) {
            throw InputError(fmt::format("several classes are called '{}'; use its number", name));
        }
        return *index;
    }

private:
    static constexpr int kAmbiguous = -1;

    static std::string key(const std::string& name) {
        std::string lower = ascii_lowercase(name);
        std::ranges::replace(lower, '_', ' ');
        return lower;
    }

    std::optional<int> look_up(std::string_view name) const {
        if (const auto found = by_name_.find(key(std::string(name))); found != by_name_.end()) {
            return found->second;
        }
        // Spreadsheets and pandas write whole numbers as "7.0".
        const std::size_t point = name.find_last_not_of('0');
        if (point != std::string_view::npos && name[point] == '.') name = name.substr(0, point);
        const auto number = parse_integer(name);
        if (!number || *number < 0 || *number >= model_.class_count()) return std::nullopt;
        return static_cast<int>(*number);
    }

    const Model& model_;
    std::unordered_map<std::string, int> by_name_;
};

Dataset of_files(std::vector<Path> files, std::vector<int> labels, const Model& model) {
    return {std::move(labels), [files = std::move(files), &model](int item) {
                return load_input(files[item], model);
            }};
}

/// LeNets take 29 or 32 pixels. An odd border has its extra row on top and its column on the left.
Image framed(const IdxArray& images, int item, const MapLayout& frame) {
    const auto height = static_cast<int>(images.shape[1]);
    const auto width = static_cast<int>(images.shape[2]);
    Image digit = Image::black(frame.width, frame.height, 1);
    for (int y = 0; y < height; ++y) {
        std::copy_n(images.bytes.data() + (item * height + y) * width, width,
                    digit.at((frame.width - width + 1) / 2, y + (frame.height - height + 1) / 2));
    }
    return digit;
}

Dataset open_idx(const Path& images_file, const Model& model) {
    const std::string name = images_file.filename();
    const std::string set = name.substr(0, name.find("images"));
    const auto labels_file =
        find_idx(std::filesystem::absolute(images_file).parent_path(), set, "labels");
    if (!labels_file) throw FileError(images_file, "there is no " + set + "labels file beside it");
    auto images = std::make_shared<IdxArray>(read_idx(images_file));
    const IdxArray labels = read_idx(*labels_file);
    if (images->shape.size() != 3 || labels.shape != Shape{images->shape[0]}) {
        throw FileError(images_file,
                        fmt::format("images of {} do not go with labels of {}",
                                    format_shape(images->shape), format_shape(labels.shape)));
    }
    const Shape shape{1, 1, images->shape[1], images->shape[2]};
    const MapLayout input = model.input().layout();
    const auto is_near = [](std::int64_t size, int wanted) {
        return size <= wanted && wanted <= size + kWidestBorder;
    };
    if (!model.takes_images() || input.channels != 1 || !is_near(shape[2], input.height) ||
        !is_near(shape[3], input.width)) {
        throw FileError(images_file,
                        fmt::format("the images are {}, and {} takes {}", format_shape(shape),
                                    model.name, format_shape(model.input().shape)));
    }
    if (std::ranges::any_of(labels.bytes,
                            [&](int label) { return label >= model.class_count(); })) {
        throw FileError(*labels_file, fmt::format("there are labels beyond the {} classes of {}",
                                                  model.class_count(), model.name));
    }
    return {{labels.bytes.begin(), labels.bytes.end()}, [images, input, &model](int item) {
                return normalise(framed(*images, item, input), model.card.preprocessing);
            }};
}

Dataset open_class_folders(const Path& root, const Model& model) {
    const ClassFinder classes(model);
    std::vector<Path> files;
    std::vector<int> labels;
    for (const Path& folder : list_folder(root)) {
        if (!is_folder(folder)) continue;
        for (const Path& file : inputs_in(folder)) {
            labels.push_back(naming_file(folder, [&] { return classes.find(folder.filename()); }));
            files.push_back(file);
        }
    }
    return of_files(std::move(files), std::move(labels), model);
}

Dataset open_list(const Path& list, const Model& model) {
    const ClassFinder classes(model);
    std::vector<Path> files;
    std::vector<int> labels;
    for (const LabelledPath& row : parse_label_list(read_file(list))) {
        const Path file = list.parent_path() / row.path;
        std::error_code ignored;
        const bool is_heading = files.empty() && !classes.knows(row.label) &&
                                !looks_like_input(file) &&
                                !std::filesystem::is_regular_file(file, ignored);
        if (is_heading) continue;
        try {
            if (row.label.empty()) throw InputError("a path and a label are needed");
            labels.push_back(classes.find(row.label));
            require_readable(file);
        } catch (const InputError& error) {
            throw InputError(fmt::format("line {}: {}", row.line, error.what()));
        }
        files.push_back(file);
    }
    return of_files(std::move(files), std::move(labels), model);
}

Dataset open_any(const Path& path, const Model& model) {
    if (is_folder(path)) {
        const auto test_images = find_idx(path, "t10k-", "images");
        return test_images ? open_idx(*test_images, model) : open_class_folders(path, model);
    }
    require_readable(path);
    const bool is_idx = path.filename().native().find("idx3") != std::string::npos;
    return is_idx ? open_idx(path, model) : open_list(path, model);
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

Dataset open_dataset(const Path& path, const Model& model) {
    if (!model.gives_classes()) throw InputError(model.name + " gives no classes to score");
    Dataset dataset = naming_file(path, [&] { return open_any(path, model); });
    if (dataset.labels.empty()) {
        throw FileError(path,
                        "no labelled images found; give MNIST's IDX files, a folder for each "
                        "class, or a list of two columns: the path, then the label");
    }
    return dataset;
}

}  // namespace convscope
