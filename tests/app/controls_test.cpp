#include <gmock/gmock.h>

#include "app/widgets/imgui_compat.hpp"
#include "app/widgets/table.hpp"
#include "app/widgets/typed_number.hpp"
#include "tests/app/controls_fixture.hpp"

namespace convscope::test {
namespace {

using namespace app;
using testing::ElementsAre;

class Controls : public ControlsFixture {
protected:
    static constexpr Rect kPlace{20, 20, 200, 28};

    void click_place() { xdotool({"mousemove", "120", "34", "click", "--delay", "0", "1"}); }
    void keys(Words names) {
        // GLFW drops a key that comes twice in one millisecond.
        names.insert(names.begin(), {"key", "--delay", "4"});
        xdotool(names);
    }
    void type(const std::string& text) { xdotool({"type", "--delay", "4", "--", text}); }
};

TEST(TypedNumber, TakesACommaAndAUnitButNothingInfinite) {
    EXPECT_EQ(parse_typed_number(" 0,25 "), 0.25F);
    EXPECT_EQ(parse_typed_number("−30°"), -30);
    EXPECT_EQ(parse_typed_number("+2.5 px"), 2.5F);
    EXPECT_EQ(parse_typed_number("1e-3"), 1e-3F);
    for (const char* bad : {"", "%", "nan", "inf", "-inf", "1e99", "1,2,3", "3 cats", "+-1"})
        EXPECT_EQ(parse_typed_number(bad), std::nullopt) << bad;
}

TEST(CopiedRow, HoldsNoFormulaAndNoStrayCell) {
    EXPECT_EQ(tab_separated(Words{"=1+1", "@x", " +a", "-b", "\"c", "-1.5", "a\tb", ""}),
              "'=1+1\t'@x\t' +a\t'-b\t'\"c\t-1.5\ta\\x09b\t\n");
}

TEST_F(Controls, AFieldSeesEveryKeyOfABurstInOrderAndNoneRunsACommand) {
    std::string text;
    std::vector<std::string> entered;
    draw = [&](Ui& ui) {
        if (ui.text_field("name", kPlace, "", text)) entered.push_back(text);
    };
    click_place();
    keys({"a", "b", "c", "d", "BackSpace", "BackSpace", "Left", "x", "ctrl+a", "ctrl+c", "End",
          "ctrl+v", "q", "ctrl+z", "Return"});
    EXPECT_THAT(entered, ElementsAre("axbaxb"));
    EXPECT_THAT(commands, ElementsAre());
    keys({"s"});
    EXPECT_THAT(commands, ElementsAre("S"));
}

TEST_F(Controls, ANumberFieldAnswersOnceOnEnterOrOnLeavingButNotOnEscape) {
    std::vector<float> given;
    bool takes_focus = true;
    bool saw_escape = false;
    draw = [&](Ui& ui) {
        if (const auto value =
                ui.number_field("n", kPlace, 1.0F / 3, std::exchange(takes_focus, false)))
            given.push_back(*value);
        saw_escape |= ui.pressed("Escape");
    };
    settle();
    type("-2,5\r");
    for (const char* refused : {"inf\r", "7\x1b"}) {
        takes_focus = true;
        settle();
        type(refused);
    }
    takes_focus = true;
    settle();
    keys({"Return"});
    click_place();
    type("4");
    xdotool({"mousemove", "600", "300", "click", "--delay", "0", "1"});
    EXPECT_THAT(given, ElementsAre(-2.5F, 1.0F / 3, 4));
    EXPECT_FALSE(saw_escape);
    EXPECT_THAT(commands, ElementsAre());
}

TEST_F(Controls, ASliderIsDraggedInStepsAndTypedIntoFreely) {
    float value = 0.002F;
    draw = [&](Ui& ui) {
        value = ui.slider("rate", kPlace, {"Rate"}, value,
                          {.low = 1e-4F, .high = 1, .is_logarithmic = true, .most = 5});
    };
    xdotool({"mousemove", "120", "34", "click", "--repeat", "2", "--delay", "0", "1"});
    keys({"Escape"});
    EXPECT_EQ(value, 0.002F) << "the double click's first half must be taken back";
    for (const auto& [typed, wanted] :
         {std::pair("0.01234\r", 0.01234F), {"99\r", 5}, {"0\r", 1e-4F}}) {
        xdotool({"keydown", "ctrl", "click", "--delay", "0", "1", "keyup", "ctrl"});
        type(typed);
        EXPECT_EQ(value, wanted);
    }
    xdotool({"mousemove", "170", "34", "click", "--delay", "0", "1"});
    EXPECT_FLOAT_EQ(value, 0.11F);
}

TEST_F(Controls, ATextBoxWrapsWhatItShowsButNotWhatItHolds) {
    const std::string sentence = "one two three four five six seven eight nine ten eleven twelve";
    std::string text;
    int changes = 0;
    draw = [&](Ui& ui) { changes += ui.text_box("box", {20, 20, 200, 200}, "", text) ? 1 : 0; };
    settle();
    click_place();
    type(sentence + "\rend");
    EXPECT_EQ(text, sentence + "\nend");
    changes = 0;
    keys({"ctrl+a", "ctrl+c"});
    EXPECT_STREQ(ImGui::GetClipboardText(), text.c_str());
    EXPECT_EQ(changes, 0);
    keys({"BackSpace", "ctrl+z"});
    EXPECT_EQ(text, sentence + "\nend");
    keys({"ctrl+Home", "Down", "x", "Escape"});
    if (compat::kCanUnwrap || compat::kWordWrap != 0) {
        const std::size_t place = text.find(" x");
        ASSERT_LT(place, sentence.size() / 2) << "the second line starts within the sentence";
        EXPECT_EQ(text.erase(place + 1, 1), sentence + "\nend");
    }
    EXPECT_THAT(commands, ElementsAre());
}

TEST_F(Controls, ACheckboxAnswersOnItsBoxAndOnItsLabel) {
    bool is_ticked = false;
    draw = [&](Ui& ui) { ui.checkbox("tick", kPlace, "Save these settings too", is_ticked); };
    click_place();
    EXPECT_TRUE(is_ticked);
    xdotool({"mousemove", "28", "34", "click", "--delay", "0", "1"});
    EXPECT_FALSE(is_ticked);
}

}  // namespace
}  // namespace convscope::test
