#include <sys/stat.h>

#include "engine/base/text.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

TEST(Text, PrintableKeepsLettersAndDisarmsTheRest) {
    EXPECT_EQ(printable("café 猫 %s ##"), "café 猫 %s ##");
    EXPECT_EQ(printable("a\n\x1b[2J"), "a\\x0a\\x1b[2J");
    EXPECT_EQ(printable("caf\xe9"), "caf\\xe9");
    EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
}

TEST(Text, DurationsChangeUnitAtAMillisecond) {
    EXPECT_EQ(format_duration(6.54), "6.5 µs");
    EXPECT_EQ(format_duration(412.3), "412 µs");
    EXPECT_EQ(format_duration(21'440), "21.4 ms");
}

TEST(Files, AFolderListsInNaturalOrderWithoutHiddenFiles) {
    const Scratch scratch;
    for (const char* name : {"img10.png", "IMG2.png", "._img1.png", "img1.png"})
        scratch.write(name, "x");
    EXPECT_THAT(
        list_folder(scratch.path()),
        testing::ElementsAre(scratch / "img1.png", scratch / "IMG2.png", scratch / "img10.png"));
}

TEST(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
    const Scratch scratch;
    const Path file = scratch.write("kept.txt", "old");
    const auto fail_halfway = [&](const Path& partial) {
        scratch.write(partial, "ha");
        throw InputError("disk full");
    };
    EXPECT_THAT([&] { write_atomically(file, fail_halfway); },
                refuses_with("kept.txt: cannot be written: disk full"));
    EXPECT_EQ(read_file(file), "old");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

TEST(Files, WritingFollowsALinkAndSparesAPipe) {
    const Scratch scratch;
    std::filesystem::create_symlink(scratch.write("real", "old"), scratch / "link");
    write_file(scratch / "link", "new");
    EXPECT_EQ(read_file(scratch / "real"), "new");
    ASSERT_EQ(mkfifo((scratch / "pipe").c_str(), 0600), 0);
    EXPECT_THAT([&] { write_file(scratch / "pipe", "x"); }, refuses_with("not an ordinary file"));
    EXPECT_THAT([&] { read_file(scratch / "pipe"); }, refuses_with("not an ordinary file"));
}

}  // namespace
}  // namespace convscope::test
