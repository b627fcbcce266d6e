#include "app/shell/storage/view_parts.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/base/temporary_folder.hpp"
#include "engine/base/text.hpp"
#include "engine/model/saving.hpp"

namespace convscope::app {
namespace {

namespace fs = std::filesystem;

bool hold_the_same(const Path& folder, const Path& other) try {
    return std::ranges::equal(
        list_folder(folder), list_folder(other), [](const Path& one, const Path& another) {
            return one.filename() == another.filename() && read_file(one) == read_file(another);
        });
} catch (const FileError&) {
    return false;
}

/// A folder of their own keeps the parts out of the user's pictures, and leaves a model alone with
/// its labels.
class PartsFolder {
public:
    explicit PartsFolder(const Path& view) {
        for (int number = 1;; ++number) {
            path_ = view.parent_path() / fmt::format("{}_files{}", view.stem().native(),
                                                     number > 1 ? std::to_string(number) : "");
            std::error_code error;
            if (fs::create_directory(path_, error)) return;
            if (error && error != std::errc::file_exists)
                throw FileError(path_, "cannot be made: " + ascii_lowercase(error.message()));
            taken_.push_back(path_);
        }
    }
    PartsFolder(const PartsFolder&) = delete;
    PartsFolder& operator=(const PartsFolder&) = delete;
    ~PartsFolder() {
        std::error_code ignored;
        if (!is_kept_) fs::remove_all(path_, ignored);
    }

    const Path& path() const { return path_; }
    /// An earlier folder with the same files, or else this one.
    const Path& first_alike() const {
        const auto found = std::ranges::find_if(
            taken_, [this](const Path& other) { return hold_the_same(path_, other); });
        return found == taken_.end() ? path_ : *found;
    }
    void keep_if(bool is_needed) { is_kept_ = is_needed; }

private:
    Path path_;
    std::vector<Path> taken_;
    bool is_kept_ = false;
};

void write_whole_view(const Path& file, const SavedView& view) {
    require_readable(locate_model(view.model));
    require_pictures(view);
    write_views(file, {&view, 1});
}

}  // namespace

void add_temporary_parts(const SavedView& view, const Model& model, std::vector<SavedPart>& parts) {
    const auto needs = [&](const std::string& key, const std::optional<Path>& file) {
        return file && is_temporary(*file) && std::ranges::count(parts, key, &SavedPart::key) == 0;
    };
    if (needs("model", view.model)) {
        parts.push_back({"model", model.file.filename(),
                         [model](const Path& path) { save_model(model, path); }});
    }
    for (const auto& [key, file] :
         {std::pair("input", view.input), std::pair("pinned", view.edits.pinned)}) {
        if (!needs(key, file)) continue;
        parts.push_back(
            {key, key + file->extension().string(),
             [bytes = read_file(*file)](const Path& path) { write_file(path, bytes); }});
    }
}

void name_parts(SavedView& view, std::span<const SavedPart> parts, const Path& home) {
    for (const SavedPart& part : parts) {
        const Path written = home / part.file_name;
        if (part.key == "model") {
            view.model = written;
            view.model_settings = {};  // They are in its card.
        } else if (part.key == "input") {
            view.input = written;
        } else if (part.key == "pinned") {
            view.edits.pinned = written;
        } else {
            view.fields.values[part.key] = written;
        }
    }
}

void write_view_with(const Path& file, SavedView view, std::span<const SavedPart> parts) {
    if (parts.empty()) return write_whole_view(file, view);
    require_writable(file);
    PartsFolder folder(fs::absolute(file));
    for (const SavedPart& part : parts) part.write(folder.path() / part.file_name);
    const Path& home = folder.first_alike();
    name_parts(view, parts, home);
    write_whole_view(file, view);
    folder.keep_if(home == folder.path());
}

}  // namespace convscope::app
