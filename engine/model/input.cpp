#include "engine/model/input.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/image/codec.hpp"
#include "engine/io/npy.hpp"

namespace convscope {
namespace {

Shape without_leading_ones(const Shape& shape) {
    return {std::ranges::find_if(shape, [](std::int64_t size) { return size != 1; }), shape.end()};
}

Tensor decode_input(const std::string& bytes, const Model& model) {
    const Shape& shape = model.input().shape;
    if (is_npy(bytes)) {
        Tensor tensor = decode_npy(bytes).tensor;
        if (without_leading_ones(tensor.shape) != without_leading_ones(shape)) {
            throw InputError(fmt::format("the tensor is {}, and {} takes {}",
                                         format_shape(tensor.shape), model.name,
                                         format_shape(shape)));
        }
        return {shape, std::move(tensor.values)};
    }
    if (!model.takes_images()) {
        throw InputError(fmt::format("{} takes {}, which is no image; give it a .npy tensor",
                                     model.name, format_shape(shape)));
    }
    return preprocess(decode_image(bytes), model.card.preprocessing, shape);
}

}  // namespace

Tensor load_input(const Path& file, const Model& model) {
    return naming_file(file, [&] { return decode_input(read_file(file), model); });
}

std::vector<std::exception_ptr> load_in_parallel(int count, const std::function<Tensor(int)>& load,
                                                 Floats& batch) {
    std::vector<std::exception_ptr> errors(count);
#pragma omp parallel for schedule(dynamic)
    for (int item = 0; item < count; ++item) {
        try {
            const Floats values = load(item).values;
            std::ranges::copy(values, batch.begin() + item * std::ssize(values));
        } catch (...) {
            errors[item] = std::current_exception();
        }
    }
    return errors;
}

bool looks_like_input(const Path& file) {
    // Formats that cannot be decoded are listed too, so that they are refused and not passed over.
    static const std::set<std::string> extensions{
        ".avif", ".bmp", ".gif", ".heic", ".jfif", ".jpe", ".jpeg", ".jpg",  ".npy",
        ".pbm",  ".pgm", ".png", ".pnm",  ".ppm",  ".tga", ".tif",  ".tiff", ".webp"};
    return extensions.contains(extension_of(file)) && !is_folder(file);
}

std::vector<Path> inputs_in(const Path& folder) {
    std::vector<Path> files = list_folder(folder);
    std::erase_if(files, [](const Path& file) { return !looks_like_input(file); });
    return files;
}

std::vector<Path> expand_inputs(std::span<const Path> paths) {
    std::vector<Path> files;
    for (const Path& path : paths) {
        const std::vector<Path> found = is_folder(path) ? inputs_in(path) : std::vector{path};
        if (found.empty()) throw FileError(path, "there are no images in this folder");
        files.insert(files.end(), found.begin(), found.end());
    }
    return files;
}

Path first_sample_for(const Model& model) {
    const MapLayout input = model.input().layout();
    const bool is_small_and_grey = input.channels == 1 && input.width <= 32;
    const bool wants_digits = model.card.preprocessing.fit == Fit::Digit || is_small_and_grey;
    return assets_folder() / "samples" / (wants_digits ? "digits/7.png" : "photos/cat.jpg");
}

std::vector<Path> samples_for(const Model& model) {
    return inputs_in(first_sample_for(model).parent_path());
}

}  // namespace convscope
