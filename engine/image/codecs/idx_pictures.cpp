#include "engine/image/codecs/idx_pictures.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

std::optional<std::pair<Path, std::int64_t>> split_idx_path(const Path& path) {
    const std::string& text = path.native();
    const std::size_t hash = text.rfind('#');
    if (hash == std::string::npos) return std::nullopt;
    const Path file = text.substr(0, hash);
    const std::optional<std::int64_t> index = parse_integer(text.substr(hash + 1));
    std::error_code ignored;
    if (!index || !is_named_as_idx_images(file) || std::filesystem::exists(path, ignored))
        return std::nullopt;
    return std::pair(file, *index);
}

}  // namespace

bool is_named_as_idx_images(const Path& file) {
    return file.filename().native().find("idx3") != std::string::npos;
}

std::shared_ptr<const IdxArray> read_idx_images(const Path& file) {
    static std::mutex mutex;
    static std::tuple<std::string, std::filesystem::file_time_type, std::uintmax_t> kept_from;
    static std::shared_ptr<const IdxArray> kept;
    std::error_code ignored;
    const std::tuple stamp(file.native(), std::filesystem::last_write_time(file, ignored),
                           std::filesystem::file_size(file, ignored));
    const std::scoped_lock lock(mutex);
    if (kept && kept_from == stamp) return kept;
    auto images = std::make_shared<const IdxArray>(read_idx(file));
    if (images->shape.size() != 3) {
        throw FileError(file, fmt::format("it holds an array of {}, and no images",
                                          format_shape(images->shape)));
    }
    kept_from = stamp;
    kept = images;
    return images;
}

Image image_in(const IdxArray& images, int index) {
    Image image =
        Image::black(static_cast<int>(images.shape[2]), static_cast<int>(images.shape[1]), 1);
    std::copy_n(images.bytes.data() + index * image.samples.size(), image.samples.size(),
                image.samples.begin());
    return image;
}

Path idx_picture_path(const Path& file, int index) {
    return fmt::format("{}#{}", file.native(), index);
}

std::vector<Path> idx_picture_paths(const Path& file) {
    const std::shared_ptr<const IdxArray> images = read_idx_images(file);
    std::vector<Path> paths(images->bytes.empty() ? 0 : images->shape[0]);
    for (int i = 0; i < std::ssize(paths); ++i) paths[i] = idx_picture_path(file, i);
    return paths;
}

std::optional<Image> read_idx_picture(const Path& path) {
    const auto place = split_idx_path(path);
    if (!place) return std::nullopt;
    const std::shared_ptr<const IdxArray> images = read_idx_images(place->first);
    const std::int64_t count = images->bytes.empty() ? 0 : images->shape[0];
    if (place->second < 0 || place->second >= count)
        throw FileError(path, fmt::format("the file has {} images, numbered from 0", count));
    return image_in(*images, static_cast<int>(place->second));
}

Path file_holding(const Path& input) {
    const auto place = split_idx_path(input);
    return place ? place->first : input;
}

}  // namespace convscope
