#include "engine/model/hub/download.hpp"

#include <chrono>
#include <ctime>
#include <vector>

#include <fmt/chrono.h>

#include "engine/base/assets.hpp"
#include "engine/model/model.hpp"
#include "tests/support/local_hub.hpp"
#include "tests/support/process.hpp"

namespace convscope::test {
namespace {

using testing::HasSubstr;

class Download : public testing::Test {
protected:
    bool fetch() const {
        return download(model, [](std::int64_t) { return true; });
    }
    static auto fails_with(const std::string& words) {
        return testing::ThrowsMessage<MachineError>(HasSubstr(words));
    }
    void start_with(const std::string& bytes) const {
        std::filesystem::create_directories(partial.parent_path());
        write_file(partial, bytes);
    }
    void expect_whole() const {
        EXPECT_EQ(read_file(model.local_file()), hub.content);
        EXPECT_FALSE(std::filesystem::exists(partial));
    }

    LocalHub hub{model_file("lenet5")};
    const HubModel model = find_in_hub("tiny").value();
    const Path partial = model.local_file().string() + ".partial";
};

TEST_F(Download, TheFlagFetchesAModelThatThenOpensByName) {
    EXPECT_THAT(convscope({"--model", "tiny", "--bench"}).err, HasSubstr("--download tiny"));
    EXPECT_EQ(convscope({"--download", "tiny"}).status, 0);
    expect_whole();
    EXPECT_EQ(load_model("tiny").card.title, "Tiny");
    EXPECT_EQ(convscope({"--download", "tiny"}).status, 0);
    EXPECT_EQ(hub.bytes_sent, hub.content.size());
    EXPECT_EQ(convscope({"--download", "other"}).status, 2);
}

TEST_F(Download, GoesOnFromADroppedConnectionWithoutFetchingAnythingTwice) {
    hub.patience = hub.content.size() / 8;
    EXPECT_THAT([&] { fetch(); }, fails_with("another try goes on from here"));
    EXPECT_FALSE(std::filesystem::exists(model.local_file()));
    EXPECT_TRUE(fetch());
    expect_whole();
    EXPECT_EQ(hub.bytes_sent, hub.content.size());
}

TEST_F(Download, StartsAgainIfTheServerCannotResume) {
    hub.honours_ranges = false;
    start_with(hub.content.substr(0, 1000));
    EXPECT_TRUE(fetch());
    expect_whole();
}

TEST_F(Download, StartsAgainIfTheEarlierPartWasDamaged) {
    start_with(std::string(1000, 'x'));
    EXPECT_TRUE(fetch());
    expect_whole();
}

TEST_F(Download, AWrongChecksumLeavesNothing) {
    hub.content[5000] ^= 1;
    EXPECT_THAT([&] { fetch(); }, fails_with("checksum is wrong"));
    EXPECT_TRUE(std::filesystem::is_empty(partial.parent_path()));
}

TEST_F(Download, AMissingFileIsTheMachinesLack) {
    hub.is_missing = true;
    const Outcome outcome = convscope({"--download", "tiny"});
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr("404"));
}

TEST_F(Download, CanBeStoppedAndKeepsWhatCame) {
    EXPECT_FALSE(download(model, [](std::int64_t bytes) { return bytes == 0; }));
    EXPECT_FALSE(model.is_downloaded());
    EXPECT_GT(std::filesystem::file_size(partial), 0);
}

TEST_F(Download, WaitsAsLongAsABusyServerSays) {
    hub.refusals = 1;
    hub.refusal = 429;
    hub.retry_after = "2";
    const auto start = std::chrono::steady_clock::now();
    const Outcome outcome = convscope({"--download", "tiny"});
    EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(2));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("trying again in 2 s"));
    expect_whole();
}

TEST_F(Download, WaitsLongerEachTimeIfTheServerDoesNotSayAndKeepsWhatCame) {
    start_with(hub.content.substr(0, 1000));
    hub.refusals = 2;
    std::vector<int> waits;
    EXPECT_TRUE(download(
        model, [](std::int64_t) { return true; },
        [&](std::chrono::seconds time) { waits.push_back(static_cast<int>(time.count())); }));
    EXPECT_THAT(waits, testing::ElementsAre(1, 2));
    expect_whole();
    EXPECT_EQ(hub.bytes_sent, hub.content.size() - 1000);
}

TEST_F(Download, AWaitUntilADateCanBeStopped) {
    hub.refusals = 1;
    hub.retry_after = fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr) + 100));
    std::int64_t wait = 0;
    EXPECT_FALSE(download(
        model, [&](std::int64_t) { return wait == 0; },
        [&](std::chrono::seconds time) { wait = time.count(); }));
    EXPECT_THAT(wait, testing::AllOf(testing::Gt(50), testing::Le(100)));
}

TEST_F(Download, GivesUpOnAServerThatStaysBusy) {
    hub.refusals = 7;
    hub.retry_after = "1";
    EXPECT_THAT([&] { fetch(); }, fails_with("503"));
    EXPECT_EQ(hub.refusals, 2);
}

TEST_F(Download, DoesNotWaitAnHour) {
    hub.refusals = 1;
    hub.retry_after = "3600";
    EXPECT_THAT([&] { fetch(); }, fails_with("asks for a wait of 60 minutes"));
}

TEST(Hub, ListsZfnet512WithItsPreprocessing) {
    const HubModel model = find_in_hub("zfnet512").value();
    EXPECT_THAT(model.url(),
                testing::EndsWith("/onnxmodelzoo/zfnet512-12/resolve/main/zfnet512-12.onnx"));
    EXPECT_EQ(find_preset(model.settings.preset.value()).for_channels(3),
              (Preprocessing{{}, {103.939F, 116.779F, 123.68F}, {1, 1, 1}, ChannelOrder::Bgr}));
    EXPECT_EQ(model.settings.fit, Fit::Stretch);
}

}  // namespace
}  // namespace convscope::test
