// No test leaves scores in the user's own cache.
#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

class CacheOfTheRun : public testing::Environment {
public:
    void SetUp() override { cache_.emplace(); }
    void TearDown() override { cache_.reset(); }

private:
    std::optional<PrivateCache> cache_;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): GoogleTest's way, without a main
const testing::Environment* const kCacheOfTheRun =
    testing::AddGlobalTestEnvironment(new CacheOfTheRun);

}  // namespace
}  // namespace convscope::test
