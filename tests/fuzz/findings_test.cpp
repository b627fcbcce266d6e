#include "tests/fuzz/readers.hpp"
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

/// Each file is named READER-FAULT, and once crashed or stalled that reader.
TEST(FuzzFindings, AreAllRefused) {
    const std::vector<Path> findings = list_folder(fixture("fuzz"));
    ASSERT_FALSE(findings.empty());
    for (const Path& file : findings) {
        const std::string name = file.filename();
        EXPECT_FALSE(feed_reader(name.substr(0, name.find('-')), read_file(file))) << name;
    }
}

}  // namespace
}  // namespace convscope::test
