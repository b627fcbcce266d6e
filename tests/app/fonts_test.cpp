#include <gmock/gmock.h>

#include "app/widgets/imgui_compat.hpp"
#include "app/widgets/line_breaks.hpp"
#include "tests/app/controls_fixture.hpp"

namespace convscope::test {
namespace {

using namespace app;

/// With every character one wide.
std::string wrapped(std::string_view text, float width) {
    return with_breaks(text, line_breaks(text, width, [](std::string_view) { return 1.0F; }));
}

TEST(LineBreaks, FallAfterSpacesAndBetweenIdeographsButNotInsidePunctuation) {
    EXPECT_EQ(wrapped("one two three", 7), "one two \nthree");
    EXPECT_EQ(wrapped("abc\ndefgh", 4), "abc\ndefg\nh");
    EXPECT_EQ(wrapped("a 卷积神经网络", 5), "a 卷积神\n经网络");
    EXPECT_EQ(wrapped("卷积核。步长", 3), "卷积\n核。步\n长");
    EXPECT_EQ(wrapped("卷积（核）", 3), "卷积\n（核）");
    EXPECT_EQ(wrapped("激活ReLU", 4), "激活\nReLU");
    EXPECT_EQ(wrapped("ab", 0), "a\nb");
}

class Type : public ControlsFixture {
protected:
    bool has(char16_t character, Font font) {
        return compat::has_glyph(*host->fonts()[font].font, character);
    }
};

TEST_F(Type, AParagraphBreaksItsLinesAndOneLineDoesNot) {
    draw = [](Ui& ui) {
        const Point one = ui.paragraph_size("word", Font::Body, 500);
        const Point two = ui.paragraph_size("word\r\nword", Font::Body, 500);
        EXPECT_EQ(two.x, one.x);
        EXPECT_EQ(two.y, 2 * one.y);
        EXPECT_EQ(ui.text_width("a\nb", Font::Body), ui.text_width("a\\x0ab", Font::Body));
    };
    settle();
}

TEST_F(Type, SignsAndChineseAreLoadedOnceTheyAreMet) {
    if (SystemFonts system; !system.find(U'猫', false) || !system.find(U'∇', false))
        GTEST_SKIP() << "no font here has Chinese and the nabla";
    EXPECT_FALSE(has(u'猫', Font::Small));
    draw = [](Ui& ui) { ui.text({0, 0, 500, 20}, "猫 ∂∇≈⌊⌋Σ Я \uFDD0", Font::Small, 0); };
    settle();
    for (const char16_t character : std::u16string_view(u"猫∂∇≈⌊⌋ΣЯ"))
        EXPECT_TRUE(has(character, Font::Small)) << static_cast<int>(character);
    EXPECT_FALSE(has(u'猫', Font::Title));
    EXPECT_FALSE(host->fonts().lacks_glyphs()) << "what no font has must not be sought again";
}

}  // namespace
}  // namespace convscope::test
