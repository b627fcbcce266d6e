#include "app/widgets/painter.hpp"

#include <cfloat>
#include <cmath>
#include <ranges>

#include "app/widgets/fonts.hpp"
#include "app/widgets/imgui_compat.hpp"
#include "app/widgets/line_breaks.hpp"
#include "app/widgets/page_recorder.hpp"
#include "engine/base/text.hpp"

namespace convscope::app {
namespace {

ImDrawList& draw_list() {
    return *ImGui::GetWindowDrawList();
}

void record(page::Shape shape) {
    if (PageRecorder* recorder = PageRecorder::current()) recorder->add(std::move(shape));
}

/// ImGui draws lines through the middles of pixels.
void record_line(std::span<const Point> points, Colour colour, float width) {
    if (!PageRecorder::current() || points.size() < 2) return;
    page::Line line{{points.begin(), points.end()}, ink_of(colour), width};
    for (Point& point : line.points) point = point + Point{0.5F, 0.5F};
    record(std::move(line));
}

}  // namespace

bool Painter::is_figure() {
    return PageRecorder::is_figure();
}

float Painter::px(float points) const {
    return std::round(points * scale_);
}

void Painter::load_glyphs(std::string_view text, Font font) const {
    fonts_.meet(text, font);
}

void Painter::push_font(Font font) const {
    compat::push_font(fonts_[font].font, fonts_[font].size);
}

std::string Painter::prepared(std::string_view text, Font font) const {
    std::string shown = printable(text);
    load_glyphs(shown, font);
    return shown;
}

std::vector<std::size_t> Painter::breaks_in(std::string_view text, Font font, float width) const {
    if (raw_width(text, font) <= width) return {};
    return line_breaks(text, width, [&](std::string_view part) { return raw_width(part, font); });
}

std::string Painter::prepared_lines(std::string_view text, Font font, float width) const {
    const std::string shown = printable_lines(text);
    load_glyphs(shown, font);
    // ImGui would break "2,400" in two, and no Chinese at all.
    return with_breaks(shown, breaks_in(shown, font, width));
}

float Painter::raw_width(std::string_view text, Font font) const {
    return fonts_[font]
        .font->CalcTextSizeA(fonts_[font].size, FLT_MAX, 0, text.begin(), text.end())
        .x;
}

float Painter::text_width(std::string_view text, Font font) const {
    return std::ceil(raw_width(prepared(text, font), font));
}

std::string Painter::shortened(std::string text, Font font, float width) const {
    if (raw_width(text, font) <= width + 0.5F) return text;
    const char* end = text.data();
    fonts_[font].font->CalcTextSizeA(fonts_[font].size,
                                     std::max(width - raw_width("…", font), 1.0F), 0, text.data(),
                                     text.data() + text.size(), &end);
    text.resize(end - text.data());
    return text + "…";
}

float Painter::text(const Rect& rect, std::string_view text, Font font, Colour colour,
                    Align align) const {
    const std::string shown = shortened(prepared(text, font), font, rect.width);
    const float width = raw_width(shown, font);
    const float left = rect.left + (rect.width - width) * static_cast<float>(align) / 2;
    const float top = rect.centre().y - fonts_[font].size / 2;
    draw_list().AddText(fonts_[font].font, fonts_[font].size, {std::round(left), std::round(top)},
                        colour, shown.c_str());
    if (const float share = static_cast<float>(align) / 2; is_figure())
        record(page::Text{shown,
                          {rect.left + share * rect.width, rect.centre().y},
                          fonts_[font].size,
                          ink_of(colour),
                          share,
                          is_bold(font)});
    return std::ceil(width);
}

Point Painter::paragraph_size(std::string_view text, Font font, float width) const {
    return from_imgui(fonts_[font].font->CalcTextSizeA(fonts_[font].size, FLT_MAX, 0,
                                                       prepared_lines(text, font, width).c_str()));
}

float Painter::paragraph(const Rect& rect, std::string_view text, Font font, Colour colour) const {
    const Face& face = fonts_[font];
    const std::string shown = prepared_lines(text, font, rect.width);
    draw_list().AddText(face.font, face.size, to_imgui(rect.origin()), colour, shown.c_str());
    if (is_figure()) {
        Point anchor{rect.left, rect.top + face.size / 2};
        for (const auto line : std::views::split(shown, '\n')) {
            record(page::Text{
                {line.begin(), line.end()}, anchor, face.size, ink_of(colour), 0, is_bold(font)});
            anchor.y += face.size;
        }
    }
    return face.font->CalcTextSizeA(face.size, FLT_MAX, 0, shown.c_str()).y;
}

void Painter::heading(const Rect& rect, std::string_view text) const {
    this->text(rect, text, Font::Caption, colours.muted);
}

void Painter::fill(const Rect& rect, Colour colour, float rounding_points) const {
    record(page::Rectangle{rect, ink_of(colour), px(rounding_points)});
    draw_list().AddRectFilled(to_imgui(rect.origin()), to_imgui(rect.end()), colour,
                              px(rounding_points));
}

void Painter::outline(const Rect& rect, Colour colour, float points, float rounding_points) const {
    const float thickness = std::max(px(points), 1.0F);
    record(page::Rectangle{rect.inset(-thickness / 2), ink_of(colour), px(rounding_points),
                           thickness});
    const Rect path = rect.inset(-(thickness + 1) / 2);  // ImGui strokes half a pixel inside.
    compat::add_outline(draw_list(), to_imgui(path.origin()), to_imgui(path.end()), colour,
                        px(rounding_points), thickness);
}

void Painter::line(Point from, Point to, Colour colour, float points) const {
    record_line(std::array{from, to}, colour, std::max(px(points), 1.0F));
    draw_list().AddLine(to_imgui(from), to_imgui(to), colour, std::max(px(points), 1.0F));
}

void Painter::polyline(std::span<const Point> corners, Colour colour, float points) const {
    record_line(corners, colour, points * scale_);
    for (std::size_t i = 1; i < corners.size(); ++i)
        draw_list().AddLine(to_imgui(corners[i - 1]), to_imgui(corners[i]), colour,
                            points * scale_);
}

void Painter::dot(Point centre, float radius_points, Colour colour) const {
    const float radius = radius_points * scale_;
    record(page::Rectangle{Rect{centre.x + 0.5F, centre.y + 0.5F}.inset(-radius), ink_of(colour),
                           radius});
    draw_list().AddCircleFilled(to_imgui(centre + Point{0.5F, 0.5F}), radius, colour);
}

void Painter::picture(const Rect& rect, unsigned texture, const Rect& part, Colour tint) {
    if (PageRecorder* recorder = PageRecorder::current())
        recorder->add_texture(rect, texture, part, tint);
    draw_list().AddImage(compat::texture_id(texture), to_imgui(rect.origin()), to_imgui(rect.end()),
                         to_imgui(part.origin()), to_imgui(part.end()), tint);
}

void Painter::bend(Point from, Point to, Colour colour, float points) const {
    // ImGui moves a straight line to the middle of its pixels, and the two must meet.
    from = from + Point{0.5F, 0.5F};
    to = to + Point{0.5F, 0.5F};
    const float middle = (from.x + to.x) / 2;
    if (is_figure())
        record(page::Line{{from, {middle, from.y}, {middle, to.y}, to},
                          ink_of(colour),
                          std::max(points * scale_, 1.0F),
                          true});
    draw_list().AddBezierCubic(to_imgui(from), {middle, from.y}, {middle, to.y}, to_imgui(to),
                               colour, std::max(points * scale_, 1.0F));
}

Rect fit_map(const Rect& rect, const MapLayout& layout) {
    const Rect fitted = rect.fit(layout.aspect());
    return {std::round(fitted.left), std::round(fitted.top),
            std::max(std::round(fitted.width), 1.0F), std::max(std::round(fitted.height), 1.0F)};
}

}  // namespace convscope::app
