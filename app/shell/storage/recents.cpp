#include "app/shell/storage/recents.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <nlohmann/json.hpp>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/io/text_file.hpp"

namespace convscope::app {
namespace {

constexpr int kRecentsFormat = 1;
constexpr std::size_t kMostRecent = 8;

}  // namespace

void Recents::keep_in(Path file) {
    std::vector<Path> so_far = std::exchange(files_, {});
    std::ranges::move(std::exchange(models_, {}), std::back_inserter(so_far));
    file_ = std::move(file);
    read();
    for (const Path& path : std::views::reverse(so_far)) add(path);
}

void Recents::add(const Path& path) {
    read();  // Another window may have added some.
    std::vector<Path>& list = extension_of(path) == ".onnx" ? models_ : files_;
    Path whole = std::filesystem::absolute(path).lexically_normal();
    if (!whole.has_filename()) whole = whole.parent_path();
    std::erase(list, whole);
    list.insert(list.begin(), whole);
    list.resize(std::min(list.size(), kMostRecent));
    write();
}

void Recents::clear() {
    files_.clear();
    models_.clear();
    write();
}

void Recents::read() try {
    if (std::error_code ignored; !file_ || !std::filesystem::exists(*file_, ignored)) return;
    const auto json = parse_json(as_utf8(read_file(*file_)));
    if (json.at("format").get<double>() > kRecentsFormat) return file_.reset();
    for (const auto& [key, list] : {std::pair("files", &files_), {"models", &models_}}) {
        const auto names = json.at(key).get<std::vector<std::string>>();
        list->assign(names.begin(),
                     names.begin() + std::min<std::ptrdiff_t>(std::ssize(names), kMostRecent));
    }
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a damaged list starts afresh
}

void Recents::write() const try {
    if (!file_) return;
    const nlohmann::ordered_json json{
        {"format", kRecentsFormat},
        {"files", std::vector<std::string>(files_.begin(), files_.end())},
        {"models", std::vector<std::string>(models_.begin(), models_.end())}};
    make_private_folder(file_->parent_path());
    write_file(*file_, json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
} catch (const FileError&) {  // NOLINT(bugprone-empty-catch): the list still serves this window
}

}  // namespace convscope::app
