#include "engine/data/inputs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/base/errors.hpp"
#include "engine/data/labelled_list.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/io/number_list.hpp"
#include "engine/model/input.hpp"

namespace convscope {
namespace {

std::vector<Path> inputs_of_folder(const Path& folder) {
    std::vector<Path> files = inputs_in(folder);
    if (files.empty()) {
        if (const auto images = find_idx(folder, "t10k-", "images"))
            files = idx_picture_paths(*images);
    }
    if (files.empty()) throw FileError(folder, "there are no images in this folder");
    return files;
}

std::vector<Path> inputs_of_file(const Path& file) {
    constexpr std::uintmax_t kLargestList = 256 << 20;
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    if (error || looks_like_input(file)) return {file};
    std::vector<Path> files;
    if (is_named_as_idx_images(file)) {
        files = idx_picture_paths(file);
    } else if (size > 0 && size <= kLargestList) {
        const bool is_table = extension_of(file) == ".csv" || extension_of(file) == ".tsv";
        try {
            files = files_in_list(file);
            if (is_table && files.empty() && !parse_number_list(read_file(file)))
                throw InputError("none of its first 100 lines names a picture");
        } catch (const InputError&) {
            // Any other file may be no list at all, and loading it says what is wrong.
            if (is_table) naming_file(file, [] { throw; });
        }
    }
    return files.empty() ? std::vector{file} : files;
}

bool opens_by_name(const Path& path, const Model& model) try {
    return open_dataset(path, model, FolderOrder::Name).size() > 0 &&
           open_dataset(path, model, FolderOrder::Number).size() > 0;
} catch (const InputError&) {
    return false;
}

}  // namespace

std::vector<Path> expand_inputs(std::span<const Path> paths) {
    std::vector<Path> files;
    for (const Path& path : paths) {
        std::vector<Path> found = is_folder(path) ? inputs_of_folder(path) : inputs_of_file(path);
        std::ranges::move(found, std::back_inserter(files));
    }
    return files;
}

OpenedSet open_inputs(std::span<const Path> paths, const Model& model,
                      std::optional<FolderOrder> order) {
    OpenedSet set{{.files = expand_inputs(paths)}};
    const std::vector<Path>& files = set.dataset.files;
    if (paths.size() != 1 || files.front() == paths[0] || !model.gives_classes()) return set;
    const auto lies_loose = [top = (paths[0] / "").parent_path()](const Path& file) {
        return file.parent_path() == top && file_holding(file) == file;
    };
    if (is_folder(paths[0]) && std::ranges::all_of(files, lies_loose)) return set;
    try {
        set.dataset = open_dataset(paths[0], model, order);
    } catch (const InputError& error) {
        set.why_unlabelled = error.what();
        set.needs_folder_order = !order && is_folder(paths[0]) && opens_by_name(paths[0], model);
    }
    return set;
}

std::uint64_t fingerprint_of(const Model& model, std::span<const Path> files) {
    // The structured bindings stop compiling if a setting is added, so the key cannot miss one.
    const auto& [framing, mean, deviation, order, range] = model.card.preprocessing;
    const auto& [fit, resize, interpolation, rounding, is_top_left] = framing;
    std::uint64_t key = std::hash<std::string>{}(
        fmt::format("{} {} {} {} {} {} {}", model.fingerprint, model.graph->tensor_count(),
                    format_shape(model.input().shape), static_cast<int>(fit),
                    static_cast<int>(order), fmt::join(mean, ","), fmt::join(deviation, ",")));
    if (framing != Framing{fit} || range) {
        const PictureSize size = resize.value_or(PictureSize{});
        key = std::hash<std::string>{}(fmt::format(
            "{} {} {} {} {} {}", key, size.width, size.height, static_cast<int>(interpolation),
            static_cast<int>(rounding), range ? format_sample_range(*range) : ""));
    }
    if (is_top_left) key = std::hash<std::string>{}(fmt::format("{} top left", key));
    for (const Path& file : files) {
        const Path stored = file_holding(file);
        std::error_code ignored;
        const auto changed =
            std::filesystem::last_write_time(stored, ignored).time_since_epoch().count();
        key = std::hash<std::string>{}(
            fmt::format("{} {} {} {}", key, std::filesystem::absolute(file).native(),
                        std::filesystem::file_size(stored, ignored), changed));
    }
    return key;
}

}  // namespace convscope
