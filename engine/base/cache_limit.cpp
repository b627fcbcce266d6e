#include "engine/base/cache_limit.hpp"

#include <algorithm>
#include <functional>
#include <vector>

namespace convscope {
namespace {

/// Another run may be removing it meanwhile.
std::uintmax_t bytes_in_entry(const Path& entry) {
    std::uintmax_t total = 0;
    for (const Path& file : is_folder(entry) ? list_folder(entry) : std::vector{entry}) {
        std::error_code error;
        const std::uintmax_t bytes = std::filesystem::file_size(file, error);
        if (!error) total += bytes;
    }
    return total;
}

}  // namespace

void prune_cache(const Path& folder, std::string_view extension) {
    constexpr std::uintmax_t kMostBytes = std::uintmax_t{2} << 30;
    constexpr std::size_t kMostEntries = 200;
    std::error_code ignored;
    std::vector<std::pair<std::filesystem::file_time_type, Path>> entries;
    for (const Path& entry : list_folder(folder)) {
        if (extension_of(entry) == extension)
            entries.emplace_back(std::filesystem::last_write_time(entry, ignored), entry);
    }
    std::ranges::sort(entries, std::greater{});
    std::uintmax_t bytes = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        bytes += bytes_in_entry(entries[i].second);
        if (i > 0 && (bytes > kMostBytes || i >= kMostEntries))
            std::filesystem::remove_all(entries[i].second, ignored);
    }
}

void mark_as_used(const Path& entry) {
    std::error_code ignored;
    std::filesystem::last_write_time(entry, std::filesystem::file_time_type::clock::now(), ignored);
}

}  // namespace convscope
