#include "engine/model/input.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <fstream>
#include <set>

#include <fmt/core.h>
#include <sys/stat.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/image/codecs/codec.hpp"
#include "engine/image/codecs/format.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/io/npy.hpp"
#include "engine/io/npz.hpp"
#include "engine/io/number_list.hpp"
#include "engine/model/held_inputs.hpp"

namespace convscope {
namespace {

Shape without_leading_ones(const Shape& shape) {
    return {std::ranges::find_if(shape, [](std::int64_t size) { return size != 1; }), shape.end()};
}

/// Samples of 0..255, row by row with the colours interleaved. At the model's own size they are
/// only normalised; any other square picture is preprocessed like an image file.
std::variant<Tensor, Image> from_samples(const Floats& samples, const Model& model) {
    const MapLayout input = model.input().layout();
    const auto [low, high] = std::ranges::minmax(samples);
    if (low < 0 || high > 255) {
        throw InputError(fmt::format("a text input holds samples of 0 to 255, and this has {}",
                                     low < 0 ? low : high));
    }
    if (high > 0 && high <= 1) {
        throw InputError(fmt::format(
            "a text input holds samples of 0 to 255, and these go up to {}; multiply them by 255, "
            "or save them as a .npy tensor, which is fed as it is",
            high));
    }
    const auto as_image = [&](Image image) {
        std::ranges::transform(samples, image.samples.begin(),
                               [](float sample) { return std::lround(sample); });
        return image;
    };
    if (std::ssize(samples) == model.input().count()) {
        if (model.unstated.values)
            return as_image(Image::black(input.width, input.height, input.channels));
        return normalise(samples, model.card.preprocessing, input.as_picture());
    }
    for (const int channels : {3, 1}) {
        const auto side = static_cast<int>(std::sqrt(samples.size() / channels));
        if (std::ssize(samples) == std::int64_t{side} * side * channels)
            return as_image(Image::black(side, side, channels));
    }
    throw InputError(fmt::format("there are {} numbers, and {} takes {}", samples.size(),
                                 model.name, model.input().count()));
}

std::variant<Tensor, Image> from_idx(Image picture, const Model& model) {
    const std::optional<Framing> framing = idx_framing({picture.width, picture.height}, model);
    if (!framing || model.unstated.values) return picture;
    Preprocessing steps = model.card.preprocessing;
    steps.framing = *framing;
    return preprocess(picture, steps, model.input().layout().as_picture());
}

std::variant<Tensor, Image> decode_input(const Path& file, const Model& model) {
    if (std::optional<Image> picture = model.takes_images() ? read_idx_picture(file) : std::nullopt)
        return from_idx(std::move(*picture), model);
    if (is_npz(file)) return as_input(fed_array_in(file, model), model);
    const std::string bytes = read_file(file);
    if (is_npy(bytes)) return as_input(decode_npy(bytes).tensor, model);
    if (!model.takes_images()) {
        throw InputError(fmt::format("{} takes {}, which is no image; give it a .npy tensor",
                                     model.name, format_shape(model.input().shape)));
    }
    if (const auto samples = parse_number_list(bytes); samples && !samples->empty())
        return from_samples(*samples, model);
    return decode_image(bytes, model.card.preprocessing.sample_range, file);
}

bool starts_like_npy(const Path& file) {
    std::string start(8, '\0');
    if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return false;
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    return is_npy(start);
}

/// Visits each folder once, however many symlinks lead to it.
class InputFinder {
public:
    /// A link back to a folder above would bring in its other contents.
    explicit InputFinder(const Path& start) {
        std::error_code ignored;
        for (const Path& path : {std::filesystem::canonical(start, ignored),
                                 std::filesystem::absolute(start).lexically_normal()}) {
            for (Path above = path; above.has_relative_path(); above = above.parent_path())
                is_new(above);
        }
        is_new("/");
    }

    // NOLINTNEXTLINE(misc-no-recursion): no deeper than a path can be long.
    void walk(const Path& folder, std::vector<Path>& found) {
        for (const Path& entry : list_folder(folder)) {
            if (!is_folder(entry)) {
                if (looks_like_input(entry)) found.push_back(entry);
            } else if (is_new(entry)) {
                try {
                    walk(entry, found);
                } catch (const FileError&) {
                    found.push_back(entry);
                }
            }
        }
    }

private:
    bool is_new(const Path& folder) {
        struct stat facts{};
        return stat(folder.c_str(), &facts) == 0 &&
               seen_.emplace(facts.st_dev, facts.st_ino).second;
    }

    std::set<std::pair<dev_t, ino_t>> seen_;
};

std::string refusal_of(const UnstatedPreprocessing::Case& what) {
    const Model& model = what.model;
    const std::string name = model.file.filename();
    std::string about_fit = fmt::format(
        "{} is not {}x{}, and {} does not say how to frame it; give --fit digit for handwriting, "
        "or --fit crop",
        what.file.filename().native(), model.input_size().width, model.input_size().height, name);
    if (!model.unstated.values) return about_fit;
    return *model.unstated.values + (lacks_fit(model, what.picture) ? ". Also, " + about_fit : "");
}

}  // namespace

UnstatedPreprocessing::UnstatedPreprocessing(Case what)
    : std::runtime_error(refusal_of(what)), case_(std::make_shared<Case>(std::move(what))) {}

bool lacks_fit(const Model& model, const Image& picture) {
    return model.unstated.fit && PictureSize{picture.width, picture.height} != model.input_size();
}

bool lacks_preprocessing(const Model& model, const Image& picture) {
    return model.unstated.values || lacks_fit(model, picture);
}

void require_preprocessing(const Model& model, const Path& file, const Image& picture) {
    if (lacks_preprocessing(model, picture)) throw UnstatedPreprocessing({model, file, picture});
}

bool is_input_shape(const Shape& given, const Model& model) {
    const TensorDesc& input = model.input();
    Shape shape = without_leading_ones(given);
    if (input.is_channels_last && input.shape.back() == 1 && shape.size() == 2) shape.push_back(1);
    return shape == without_leading_ones(input.shape);
}

Tensor as_input(Tensor tensor, const Model& model) {
    const TensorDesc& input = model.input();
    if (!is_input_shape(tensor.shape, model)) {
        throw InputError(fmt::format("the tensor is {}, and {} takes {}",
                                     format_shape(tensor.shape), model.name,
                                     format_shape(input.shape)));
    }
    if (model.graph->takes_integers && largest_finite_magnitude(tensor.values) >= 0x1p24F)
        throw InputError(
            "it holds integers of 16,777,216 or more, which float32 cannot tell apart");
    tensor.shape = input.shape;
    return input.in_stored_order(std::move(tensor));
}

Tensor as_input(const Image& picture, const Path& name, const Model& model) {
    require_preprocessing(model, name, picture);
    return preprocess(picture, model.card.preprocessing, model.input().layout().as_picture());
}

std::variant<Tensor, Image> read_input(const Path& file, const Model& model) {
    return naming_file(file, [&] { return decode_input(file, model); });
}

Tensor load_input(const Path& file, const Model& model) {
    std::variant<Tensor, Image> input = read_input(file, model);
    if (auto* tensor = std::get_if<Tensor>(&input)) return std::move(*tensor);
    return as_input(std::get<Image>(input), file, model);
}

std::optional<Shape> tensor_shape_in(const Path& file) try {
    if (!starts_like_npy(file)) return std::nullopt;
    return decode_npy(read_file(file)).tensor.shape;
} catch (const InputError&) {
    return std::nullopt;  // Loading it says why.
}

std::vector<std::exception_ptr> load_in_parallel(int count, const std::function<Tensor(int)>& load,
                                                 Floats& batch) {
    std::vector<std::exception_ptr> errors(count);
    std::atomic<int> first_unstated = count;
#pragma omp parallel for schedule(dynamic)
    for (int item = 0; item < count; ++item) {
        // An UnstatedPreprocessing ends the work and holds a picture, so skip the later items.
        if (item > first_unstated) continue;
        try {
            const Floats values = load(item).values;
            std::ranges::copy(values, batch.begin() + item * std::ssize(values));
        } catch (const UnstatedPreprocessing&) {
            errors[item] = std::current_exception();
            first_unstated = item;
        } catch (...) {
            errors[item] = std::current_exception();
        }
    }
    return errors;
}

bool looks_like_input(const Path& file) {
    if (has_picture_extension(file) || extension_of(file) == ".npy") return !is_folder(file);
    return looks_like_picture(file) || starts_like_npy(file);
}

std::vector<Path> inputs_in(const Path& folder) {
    std::vector<Path> files;
    InputFinder(folder).walk(folder, files);
    return files;
}

std::optional<Framing> idx_framing(PictureSize size, const Model& model) {
    constexpr int kWidestBorder = 4;
    const MapLayout input = model.input().layout();
    const auto is_near = [](int stored, int wanted) {
        return stored <= wanted && wanted <= stored + kWidestBorder;
    };
    if (!model.takes_images() || input.channels != 1 || !is_near(size.height, input.height) ||
        !is_near(size.width, input.width))
        return std::nullopt;
    return size == model.input_size() ? Framing{} : Framing{Fit::Pad, size};
}

Path first_sample_for(const Model& model) {
    const MapLayout input = model.input().layout();
    const bool is_small_and_grey = input.channels == 1 && input.width <= 32;
    const bool wants_digits =
        model.card.preprocessing.framing.fit == Fit::Digit || is_small_and_grey;
    return assets_folder() / "samples" / (wants_digits ? "digits/7.png" : "photos/cat.jpg");
}

std::vector<Path> samples_for(const Model& model) {
    return inputs_in(first_sample_for(model).parent_path());
}

Image picture_of(const Tensor& input, const Model& model) {
    Preprocessing steps = model.card.preprocessing;
    if (model.unstated.values) {
        const auto [low, high] = std::ranges::minmax(input.values);
        const float scale = high > low ? 255 / (high - low) : 255;
        std::ranges::fill(steps.deviation, scale);
        std::ranges::fill(steps.mean, -low * scale);
    }
    return fed_picture(input, steps);
}

FramedPart framed_part(const Model& model, std::optional<PictureSize> picture) {
    const Framing& framing = model.card.preprocessing.framing;
    const bool is_framed = picture && framing.fit != Fit::Digit;
    return place(is_framed ? *picture : model.input_size(), is_framed ? framing : Framing{},
                 model.input_size());
}

Field content_of(const Tensor& input, const Model& model) {
    const MapLayout layout = model.input().layout();
    Field content{0, 0, layout.height - 1, layout.width - 1};
    const Preprocessing& steps = model.card.preprocessing;
    if (!model.takes_images() || steps.framing.fit != Fit::Letterbox) return content;
    const float grey = border_sample(Fit::Letterbox).value();
    Field found{layout.height, layout.width, -1, -1};
    for (int i = 0; i < layout.channels * layout.plane(); ++i) {
        const int channel = i / layout.plane();
        if (input.values[i] == (grey - steps.mean[channel]) / steps.deviation[channel]) continue;
        const auto [y, x] = std::div(i % layout.plane(), layout.width);
        found = {std::min(found.top, y), std::min(found.left, x), std::max(found.bottom, y),
                 std::max(found.right, x)};
    }
    return found.bottom < 0 ? content : found;
}

Tensor zeros_for(const Model& model) {
    return {model.input().stored_shape(), Floats(model.input().count(), 0.0F)};
}

}  // namespace convscope
