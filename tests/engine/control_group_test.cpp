#include "engine/base/control_group.hpp"

#include <string>

#include <fmt/core.h>

#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

class ControlGroup : public testing::Test {
protected:
    void mount(const std::string& root, const std::string& name, const std::string& kind) {
        std::string place;
        for (const char letter : (scratch / name).string())
            place += letter == ' ' ? "\\040" : std::string(1, letter);
        mounts += fmt::format("37 36 0:33 {} {} rw,relatime shared:9 - {}\n", root, place, kind);
    }

    ControlGroups as_member_of(const std::string& groups) const {
        scratch.write("self/mountinfo", mounts);
        scratch.write("self/cgroup", groups);
        return ControlGroups(scratch / "self");
    }

    Scratch scratch;
    std::string mounts = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n";
};

TEST_F(ControlGroup, Version2KeepsToTheTightestGroupAbove) {
    mount("/", "all", "cgroup2 cgroup2 rw,nsdelegate");
    scratch.write("all/ci/memory.max", "5000\n");
    scratch.write("all/ci/memory.stat", "anon 1000\nfile 3000\nshmem 200\n");
    scratch.write("all/ci/cpu.max", "250000 100000\n");
    scratch.write("all/ci/job/memory.max", "4500\n");
    scratch.write("all/ci/job/memory.stat", "anon 100\n");
    scratch.write("all/ci/job/cpu.max", "max 100000\n");
    scratch.write("all/other/memory.max", "1\n");
    const ControlGroups groups = as_member_of("0::/ci/job\n");
    EXPECT_EQ(groups.free_bytes(), 3800);
    EXPECT_EQ(groups.processors(), 3);
}

TEST_F(ControlGroup, Version1HasATreeForEachController) {
    mount("/", "cpuset", "cgroup cgroup rw,cpuset");
    mount("/", "cpu,cpuacct", "cgroup cgroup rw,cpu,cpuacct");
    mount("/", "memory", "cgroup cgroup rw,memory");
    mount("/", "unified", "cgroup2 cgroup2 rw");
    scratch.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
    scratch.write("memory/a/memory.limit_in_bytes", "5000\n");
    scratch.write("memory/a/memory.stat", "rss 10\ntotal_cache 3000\ntotal_rss 1000\n");
    scratch.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    scratch.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    scratch.write("cpu,cpuacct/b/cpu.cfs_quota_us", "50000\n");
    scratch.write("cpu,cpuacct/b/cpu.cfs_period_us", "100000\n");
    const ControlGroups limited =
        as_member_of("5:cpuset:/c\n4:memory:/a\n3:cpu,cpuacct:/b\n0::/\n");
    EXPECT_EQ(limited.free_bytes(), 4000);
    EXPECT_EQ(limited.processors(), 1);
    const ControlGroups free = as_member_of("4:memory:/\n3:cpu,cpuacct:/\n0::/\n");
    EXPECT_EQ(free.free_bytes(), std::nullopt);
    EXPECT_EQ(free.processors(), std::nullopt);
}

TEST_F(ControlGroup, AContainerSeesItsOwnGroupAtTheMount) {
    mount("/docker/abc", "memory", "cgroup cgroup rw,memory");
    scratch.write("memory/memory.limit_in_bytes", "7000\n");
    EXPECT_EQ(as_member_of("4:memory:/docker/abc\n").free_bytes(), 7000);
    EXPECT_EQ(as_member_of("4:memory:/docker/other\n").free_bytes(), std::nullopt);
}

}  // namespace
}  // namespace convscope::test
