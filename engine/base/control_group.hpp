// The memory and CPU limits that Linux's cgroups (v1 or v2) put on this process. A cgroup is also
// held to the limits of its ancestors.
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

    /// The memory left under the limit. The page cache counts as free, since Linux drops it first.
    std::optional<std::int64_t> free_bytes() const;
    /// The quota of CPU time, in whole processors, rounded up.
    std::optional<int> processors() const;

private:
    std::vector<std::filesystem::path> folders_;
};

/// Reads the number after the word `key` in a file. With no key, it reads the first word.
std::optional<std::int64_t> number_in(const std::filesystem::path& file, std::string_view key = {});

}  // namespace convscope
