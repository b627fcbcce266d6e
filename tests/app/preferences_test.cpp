#include "app/shell/storage/preferences.hpp"

#include "tests/support/files.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::HasSubstr;
using testing::Optional;

ViewSettings read_from(const Path& file) {
    ViewSettings settings;
    Preferences(file).apply_to(settings);
    return settings;
}

TEST(Preferences, KeepWhatWasChangedInTheWindowAndNotWhatAFlagSet) {
    const Scratch scratch;
    const Path file = scratch / "new/settings.json";
    Preferences preferences(file);
    ViewSettings settings{.order = Order::Peak};
    preferences.remember(settings);
    EXPECT_FALSE(std::filesystem::exists(file));
    settings.theme = Theme::Light;
    preferences.remember(settings);
    EXPECT_EQ(read_from(file).theme, Theme::Light);
    EXPECT_EQ(read_from(file).order, Order::Index);
}

TEST(Preferences, TwoWindowsKeepEachOthersChanges) {
    const Scratch scratch;
    const Path file = scratch.write("settings.json", R"({"format": 1, "theme": "dark"})");
    Preferences one(file);
    Preferences other(file);
    one.remember({});
    other.remember({});
    one.remember({.theme = Theme::Light});
    other.remember({.palette = Palette::Grey});
    EXPECT_EQ(std::tuple(read_from(file).theme, read_from(file).palette),
              std::tuple(Theme::Light, Palette::Grey));
}

TEST(Preferences, Format1ReadsAsPeopleSaveIt) {
    const Scratch scratch;
    const ViewSettings settings = read_from(scratch.write(
        "settings.json",
        "\xEF\xBB\xBF{\"format\": 1,\r\n\"palette\": \"grey\", \"time_tint\": \"off\"}\r\n"));
    EXPECT_EQ(settings.palette, Palette::Grey);
    EXPECT_FALSE(settings.tints_by_time);
}

TEST(Preferences, ADamagedFileIsSetAsideAndALaterOneLeftAlone) {
    const Scratch scratch;
    EXPECT_THAT(Preferences(scratch.write("settings.json", "{\"form")).complaint(),
                Optional(HasSubstr("set aside as settings.json.damaged")));
    EXPECT_EQ(read_file(scratch / "settings.json.damaged"), "{\"form");

    const Path later = scratch.write("settings.json", R"({"format": 2})");
    Preferences preferences(later);
    EXPECT_THAT(preferences.complaint(), Optional(HasSubstr("a later convscope")));
    preferences.remember({});
    preferences.remember({.theme = Theme::Light});
    EXPECT_EQ(read_file(later), R"({"format": 2})");
}

TEST(Preferences, AFolderThatCannotBeWrittenIsComplainedOfOnce) {
    const Scratch scratch;
    Preferences preferences(scratch.write("a file", "x") / "settings.json");
    preferences.remember({});
    EXPECT_THAT([&] { preferences.remember({.theme = Theme::Light}); },
                refuses_with("cannot be written"));
    EXPECT_NO_THROW(preferences.remember({}));
}

}  // namespace
}  // namespace convscope::test
