#include "engine/base/control_group.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <limits>
#include <sstream>
#include <string>

#include "engine/base/text.hpp"

namespace convscope {
namespace {

namespace fs = std::filesystem;

/// In mountinfo, a space is "\040".
fs::path unescaped(std::string path) {
    for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos; ++at)
        path.replace(at, 4, 1, static_cast<char>(std::stoi(path.substr(at + 1, 3), nullptr, 8)));
    return path;
}

bool lists(const std::string& list, const std::string& word) {
    return ("," + list + ",").find("," + word + ",") != std::string::npos;
}

/// Reads the process's cgroup from lines of "id:controllers:group". In v2 the controller is "".
std::optional<fs::path> group_of(const fs::path& process, const std::string& controller) {
    std::ifstream stream(process / "cgroup");
    std::string controllers;
    for (std::string id, group; std::getline(stream, id, ':') &&
                                std::getline(stream, controllers, ':') &&
                                std::getline(stream, group);) {
        if (lists(controllers, controller)) return group;
    }
    return std::nullopt;
}

/// Adds each folder from the mount down to the cgroup. A container's mount starts at `root`.
void add_folders(fs::path folder, const fs::path& root, const fs::path& group,
                 std::vector<fs::path>& folders) {
    const fs::path below = group.lexically_relative(root);
    if (below.empty() || *below.begin() == "..") return;
    folders.push_back(folder);
    if (below == ".") return;
    for (const fs::path& name : below) folders.push_back(folder /= name);
}

void lower(std::optional<std::int64_t>& least, std::int64_t value) {
    least = std::min(least.value_or(value), value);
}

}  // namespace

ControlGroups::ControlGroups(const fs::path& process) {
    std::ifstream mounts(process / "mountinfo");
    for (std::string line; std::getline(mounts, line);) {
        // id parent device root place options... - type source options
        std::istringstream stream(line);
        const std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
        const auto dash = std::ranges::find(words, "-");
        if (dash - words.begin() < 5 || words.end() - dash < 4) continue;
        for (const std::string controller : {"", "cpu", "memory"}) {
            const bool has_it = controller.empty()
                                    ? dash[1] == "cgroup2"
                                    : dash[1] == "cgroup" && lists(dash[3], controller);
            if (const auto group = has_it ? group_of(process, controller) : std::nullopt)
                add_folders(unescaped(words[4]), unescaped(words[3]), *group, folders_);
        }
    }
}

std::optional<std::int64_t> ControlGroups::free_bytes() const {
    std::optional<std::int64_t> least;
    for (const fs::path& folder : folders_) {
        const auto held = [&](std::string_view key) {
            return number_in(folder / "memory.stat", key).value_or(0);
        };
        if (const auto limit = number_in(folder / "memory.max"))
            lower(least, *limit - held("anon") - held("shmem"));
        // Version 1 says "no limit" with a number near the largest.
        if (const auto limit = number_in(folder / "memory.limit_in_bytes");
            limit && *limit < std::numeric_limits<std::int64_t>::max() / 2)
            lower(least, *limit - held("total_rss") - held("total_shmem"));
    }
    return least;
}

std::optional<int> ControlGroups::processors() const {
    std::optional<std::int64_t> least;
    for (const fs::path& folder : folders_) {
        // Without a quota, version 1 has -1, and version 2 "max".
        std::int64_t quota = 0;
        std::int64_t period = 0;
        std::ifstream(folder / "cpu.max") >> quota >> period;
        std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
        std::ifstream(folder / "cpu.cfs_period_us") >> period;
        if (quota > 0 && period > 0) lower(least, (quota + period - 1) / period);
    }
    if (!least) return std::nullopt;
    return static_cast<int>(std::min<std::int64_t>(*least, std::numeric_limits<int>::max()));
}

std::optional<std::int64_t> number_in(const fs::path& file, std::string_view key) {
    std::ifstream stream(file);
    std::string word;
    while (!key.empty() && stream >> word && word != key) {
    }
    return stream >> word ? parse_integer(word) : std::nullopt;
}

}  // namespace convscope
