#include "app/shell/dialogs/file_browser.hpp"

#include <algorithm>
#include <cstdlib>

#include "app/shell/storage/saved_view.hpp"
#include "engine/base/errors.hpp"
#include "engine/image/codecs/idx_pictures.hpp"
#include "engine/model/input.hpp"
#include "engine/video/video.hpp"

namespace convscope::app {

FileBrowser::FileBrowser(FileRequest request, const Path& folder)
    : request_(std::move(request)), folder_(folder) {
    if (is_saving()) name_to_save_ = request_.suggested_name;
    if (is_saving() && !saves_lesson()) name_to_save_ += request_.extensions[0];
    enter(folder);
}

bool FileBrowser::lists(const Path& file) const {
    if (saves_lesson()) return false;
    const std::string kind = extension_of(file);
    if (!request_.extensions.empty()) return std::ranges::count(request_.extensions, kind) > 0;
    const bool is_set =
        kind == ".csv" || kind == ".tsv" || kind == ".txt" || is_named_as_idx_images(file);
    return looks_like_input(file) ||
           (is_set && request_.kind == FileRequest::Kind::OpenFileOrFolder) ||
           (request_.lists_videos_and_views && (kind == kViewExtension || looks_like_video(file)));
}

void FileBrowser::enter(const Path& folder) try {
    std::error_code ignored;
    const Path resolved = std::filesystem::weakly_canonical(folder, ignored);
    std::vector<Entry> entries;
    if (resolved.has_relative_path()) entries.push_back({resolved.parent_path(), "..", true});
    for (const Path& path : list_folder(resolved.empty() ? folder : resolved)) {
        if (lists(path) || is_folder(path))
            entries.push_back({path, path.filename(), is_folder(path)});
    }
    std::ranges::stable_partition(entries, &Entry::is_folder);
    folder_ = resolved;
    entries_ = std::move(entries);
    highlighted_.reset();
    complaint_.clear();
    typed = name_to_save_;
} catch (const FileError& error) {
    complaint_ = error_line(error);
}

void FileBrowser::highlight(int entry) {
    if (entries_.empty()) return;
    if (is_saving() && !highlighted_) name_to_save_ = typed;
    highlighted_ = std::clamp(entry, 0, static_cast<int>(entries_.size()) - 1);
    typed = entries_[*highlighted_].name;
}

Path FileBrowser::typed_path() const {
    const char* home = std::getenv("HOME");
    if (home && (typed == "~" || typed.starts_with("~/"))) return home + typed.substr(1);
    return folder_ / typed;
}

Path FileBrowser::target() const {
    Path path = typed_path();
    if (saves_lesson()) return path.has_filename() ? path : path.parent_path();
    if (is_saving() && extension_of(path) != request_.extensions[0]) path += request_.extensions[0];
    return path;
}

std::optional<Path> FileBrowser::accept() try {
    if (typed.empty() && takes_folders()) return folder_;
    // A lesson's folder is chosen as a file is.
    const bool is_chosen =
        (saves_lesson() || request_.lists_videos_and_views) && is_lesson_folder(typed_path());
    if (is_folder(typed_path()) && !is_chosen) {
        enter(typed_path());
        return std::nullopt;
    }
    std::error_code ignored;
    Path path = target();
    if (!is_saving()) return path;
    require_writable(is_chosen ? lesson_file_in(path) : path);
    if (saves_lesson() && !is_chosen && std::filesystem::exists(path, ignored))
        throw FileError(path, "this is a file, and a lesson is saved as a folder");
    if (is_confirming() || !std::filesystem::exists(std::filesystem::symlink_status(path, ignored)))
        return path;
    to_replace_ = path;
    complaint_ = path.filename().string() + " already exists. Replace it?";
    return std::nullopt;
} catch (const FileError& error) {
    // The folder is on show, and would leave no room for the cause.
    complaint_ = error.file().filename().string() +
                 std::string(error.what()).substr(error.file().native().size());
    return std::nullopt;
}

}  // namespace convscope::app
