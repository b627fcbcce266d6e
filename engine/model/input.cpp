#include "engine/model/input.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/image/codec.hpp"
#include "engine/io/npy.hpp"
#include "engine/io/number_list.hpp"

namespace convscope {
namespace {

Shape without_leading_ones(const Shape& shape) {
    return {std::ranges::find_if(shape, [](std::int64_t size) { return size != 1; }), shape.end()};
}

Tensor from_npy(const std::string& bytes, const Model& model) {
    const TensorInfo& input = model.input();
    Tensor tensor = decode_npy(bytes).tensor;
    Shape shape = without_leading_ones(tensor.shape);
    if (input.is_channels_last && input.shape[3] == 1 && shape.size() == 2) shape.push_back(1);
    if (shape != without_leading_ones(input.shape)) {
        throw InputError(fmt::format("the tensor is {}, and {} takes {}",
                                     format_shape(tensor.shape), model.name,
                                     format_shape(input.shape)));
    }
    tensor.shape = input.shape;
    return input.in_stored_order(std::move(tensor));
}

/// Samples of 0..255, row by row with the colours interleaved. At the model's own size they are
/// only normalised; any other square picture is preprocessed like an image file.
Tensor from_samples(const Floats& samples, const Model& model) {
    const Shape shape = model.input().layout().as_picture();
    const auto [low, high] = std::ranges::minmax(samples);
    if (low < 0 || high > 255) {
        throw InputError(fmt::format("a text input holds samples of 0 to 255, and this has {}",
                                     low < 0 ? low : high));
    }
    if (std::ssize(samples) == element_count(shape))
        return normalise(samples, model.card.preprocessing, shape);
    for (const int channels : {3, 1}) {
        const auto side = static_cast<int>(std::sqrt(samples.size() / channels));
        if (std::ssize(samples) != std::int64_t{side} * side * channels) continue;
        Image image = Image::black(side, side, channels);
        std::ranges::transform(samples, image.samples.begin(),
                               [](float sample) { return std::lround(sample); });
        return preprocess(image, model.card.preprocessing, shape);
    }
    throw InputError(fmt::format("there are {} numbers, and {} takes {}", samples.size(),
                                 model.name, element_count(shape)));
}

std::variant<Tensor, Image> decode_input(const std::string& bytes, const Model& model) {
    if (is_npy(bytes)) return from_npy(bytes, model);
    if (!model.takes_images()) {
        throw InputError(fmt::format("{} takes {}, which is no image; give it a .npy tensor",
                                     model.name, format_shape(model.input().shape)));
    }
    if (const auto samples = parse_number_list(bytes); samples && !samples->empty())
        return from_samples(*samples, model);
    return decode_image(bytes);
}

}  // namespace

std::variant<Tensor, Image> read_input(const Path& file, const Model& model) {
    return naming_file(file, [&] { return decode_input(read_file(file), model); });
}

Tensor load_input(const Path& file, const Model& model) {
    std::variant<Tensor, Image> input = read_input(file, model);
    if (auto* tensor = std::get_if<Tensor>(&input)) return std::move(*tensor);
    return preprocess(std::get<Image>(input), model.card.preprocessing,
                      model.input().layout().as_picture());
}

std::optional<Shape> tensor_shape_in(const Path& file) try {
    std::string start(8, '\0');
    require_readable(file);
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    if (!is_npy(start)) return std::nullopt;
    return decode_npy(read_file(file)).tensor.shape;
} catch (const InputError&) {
    return std::nullopt;  // Loading it says why.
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
        ".avif", ".bmp", ".gif",  ".heic", ".heif", ".jp2",  ".pam",
        ".jfif", ".jpe", ".jpeg", ".jpg",  ".npy",  ".pbm",  ".pgm",
        ".png",  ".pnm", ".ppm",  ".tga",  ".tif",  ".tiff", ".webp"};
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

Tensor zeros_for(const Model& model) {
    return {model.input().stored_shape(), Floats(model.input().count(), 0.0F)};
}

}  // namespace convscope
