// What Linux's control groups, of either version, allow this process. A group is held to the limits
// of those above it too.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace convscope {

class ControlGroups {
public:
    /// `process` holds the files `cgroup` and `mountinfo`.
    explicit ControlGroups(const std::filesystem::path& process = "/proc/self");

    /// Cached files count as free, since the kernel drops them first.
    std::optional<std::int64_t> free_bytes() const;
    /// The quota of CPU time, in whole processors, rounded up.
    std::optional<int> processors() const;

private:
    std::vector<std::filesystem::path> folders_;
};

/// The number after the word `key` in a file of words; with no key, its first word.
std::optional<std::int64_t> number_in(const std::filesystem::path& file, std::string_view key = {});

}  // namespace convscope
