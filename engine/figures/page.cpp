#include "engine/figures/page.hpp"

#include <cmath>

#include <fmt/format.h>

#include "engine/base/text.hpp"
#include "engine/figures/typeface.hpp"

namespace convscope {
namespace {

constexpr float kMargin = 16;
constexpr float kHeadingHeight = 56;

}  // namespace

Image colour_strip(const ColourScale& scale) {
    Image strip = Image::black(colour_table().width, 1, 3);
    std::copy_n(colour_table().at(0, static_cast<int>(scale.map)), strip.samples.size(),
                strip.samples.begin());
    return strip;
}

void Page::add_text(const Rect& rect, page::Text text) {
    text.words = fitted_text(text.words, text.size, text.is_bold, rect.width);
    text.anchor = {rect.left + text.align * rect.width, rect.centre().y};
    add(std::move(text));
}

void Page::add_colour_bar(Rect row, const ColourScale& scale, const std::string& meaning) {
    add_text(row.cut_right(16, 6), {.words = fmt::format("{:g}", scale.high), .ink = page::kMuted});
    const Rect bar = row.cut_right(160, 6);
    add(page::Raster{{bar.left, bar.centre().y - 5, bar.width, 10}, colour_strip(scale), true});
    add_text(row.cut_right(16, 10),
             {.words = fmt::format("{:g}", scale.low), .ink = page::kMuted, .align = 1});
    add_text(row, {.words = meaning, .ink = page::kMuted, .align = 1});
}

void Page::add_heading(const std::string& words, const std::vector<std::string>& facts) {
    title = printable(words);
    Rect rest{kMargin, kMargin - 2, size.width - 2 * kMargin, kHeadingHeight};
    add_text(rest.cut_top(28), {.words = words, .size = 24, .is_bold = true});
    add_text(
        rest.cut_top(22),
        {.words = fmt::format("{}", fmt::join(facts, " · ")), .size = 16, .ink = page::kMuted});
}

Rect Page::body() const {
    Rect rest = Rect{0, 0, 1.0F * size.width, 1.0F * size.height}.inset(kMargin);
    rest.cut_top(kHeadingHeight);
    return rest;
}

}  // namespace convscope
