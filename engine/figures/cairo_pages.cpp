#include <cmath>
#include <map>
#include <mutex>
#include <numbers>

#include <cairo-ft.h>
#include <cairo-pdf.h>

#include "engine/base/errors.hpp"
#include "engine/base/on_demand.hpp"
#include "engine/figures/formats.hpp"
#include "engine/figures/system_fonts.hpp"
#include "engine/figures/typeface.hpp"
#include "engine/image/codecs/format.hpp"

namespace convscope {
namespace {

using Surface = std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)>;

void require_cairo() {
    for (const SystemLibrary library : {SystemLibrary::Cairo, SystemLibrary::Freetype}) {
        if (const std::optional<std::string>& why = why_lacking(library))
            throw MachineError(
                "a PNG, PDF or GIF figure needs Cairo; install libcairo2, or write an SVG (" +
                *why + ")");
    }
}

void check_cairo(cairo_status_t status) {
    if (status != CAIRO_STATUS_SUCCESS)
        throw MachineError(std::string("the figure cannot be drawn: ") +
                           cairo_status_to_string(status));
}

/// Cairo keeps faces in caches of its own, so they are never freed.
class CairoFaces {
public:
    CairoFaces() {
        if (FT_Init_FreeType(&library_) != 0) throw MachineError("FreeType cannot be started");
    }

    cairo_font_face_t* face_for(const Character& character, bool is_bold) {
        const SystemFont* other =
            character.is_in_own_font ? nullptr : system_.find(character.code, is_bold);
        const std::string_view bytes = other ? other->bytes : own_font(is_bold);
        cairo_font_face_t*& face = faces_[bytes.data()];
        if (face) return face;
        FT_Face opened = nullptr;
        if (FT_New_Memory_Face(library_, reinterpret_cast<const FT_Byte*>(bytes.data()),
                               std::ssize(bytes), other ? other->index : 0, &opened) != 0)
            throw MachineError("FreeType cannot read a font");
        return face = cairo_ft_font_face_create_for_ft_face(opened, 0);
    }

private:
    FT_Library library_ = nullptr;
    SystemFonts system_;
    std::map<const char*, cairo_font_face_t*> faces_;
};

/// Cairo's pixels are words of premultiplied ARGB.
Surface surface_of(const Image& image) {
    Surface surface(
        cairo_image_surface_create(image.channels == 4 ? CAIRO_FORMAT_ARGB32 : CAIRO_FORMAT_RGB24,
                                   image.width, image.height),
        cairo_surface_destroy);
    check_cairo(cairo_surface_status(surface.get()));
    auto* words = reinterpret_cast<std::uint32_t*>(cairo_image_surface_get_data(surface.get()));
    for (std::size_t i = 0; i < image.samples.size(); i += image.channels) {
        const std::uint32_t alpha = image.channels == 4 ? image.samples[i + 3] : 255;
        std::uint32_t word = alpha;
        for (int c = 0; c < 3; ++c) word = word << 8 | (image.samples[i + c] * alpha + 127) / 255;
        *words++ = word;
    }
    cairo_surface_mark_dirty(surface.get());
    return surface;
}

class CairoPainter {
public:
    CairoPainter(const Surface& surface, double scale) : cairo_(cairo_create(surface.get())) {
        cairo_scale(cairo_, scale, scale);
        cairo_set_line_join(cairo_, CAIRO_LINE_JOIN_ROUND);
        cairo_font_options_t* options = cairo_font_options_create();
        cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
        cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
        cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
        cairo_set_font_options(cairo_, options);
        cairo_font_options_destroy(options);
    }
    CairoPainter(const CairoPainter&) = delete;
    CairoPainter& operator=(const CairoPainter&) = delete;
    ~CairoPainter() { cairo_destroy(cairo_); }

    void paint(const Page& page, bool is_clear) {
        static std::mutex mutex;  // For the faces.
        const std::scoped_lock lock(mutex);
        use({255, 255, 255, 255});
        if (!is_clear) cairo_paint(cairo_);
        for (const page::Mark& mark : page.marks) {
            cairo_save(cairo_);
            if (mark.clip) {
                trace(*mark.clip, 0);
                cairo_clip(cairo_);
            }
            std::visit([this](const auto& shape) { draw(shape); }, mark.shape);
            cairo_restore(cairo_);
        }
        check_cairo(cairo_status(cairo_));
    }

private:
    void use(const page::Ink& ink) {
        cairo_set_source_rgba(cairo_, ink[0] / 255.0, ink[1] / 255.0, ink[2] / 255.0,
                              ink[3] / 255.0);
    }

    void trace(const Rect& rect, float rounding) {
        const float radius = std::min({rounding, rect.width / 2, rect.height / 2});
        if (radius <= 0)
            return cairo_rectangle(cairo_, rect.left, rect.top, rect.width, rect.height);
        const Rect inner = rect.inset(radius);
        double angle = 0;
        for (const Point& centre : {inner.end(), Point{inner.left, inner.bottom()}, inner.origin(),
                                    Point{inner.right(), inner.top}}) {
            cairo_arc(cairo_, centre.x, centre.y, radius, angle, angle + std::numbers::pi / 2);
            angle += std::numbers::pi / 2;
        }
        cairo_close_path(cairo_);
    }

    void draw(const page::Rectangle& shape) {
        use(shape.ink);
        trace(shape.rect, shape.rounding);
        cairo_set_line_width(cairo_, shape.stroke);
        shape.stroke > 0 ? cairo_stroke(cairo_) : cairo_fill(cairo_);
    }

    void draw(const page::Line& line) {
        const std::vector<Point>& at = line.points;
        use(line.ink);
        cairo_move_to(cairo_, at[0].x, at[0].y);
        if (line.is_curve)
            cairo_curve_to(cairo_, at[1].x, at[1].y, at[2].x, at[2].y, at[3].x, at[3].y);
        for (std::size_t i = 1; !line.is_curve && i < at.size(); ++i)
            cairo_line_to(cairo_, at[i].x, at[i].y);
        cairo_set_line_width(cairo_, line.width);
        cairo_stroke(cairo_);
    }

    void draw(const page::Text& text) {
        static CairoFaces faces;
        std::vector<std::pair<cairo_font_face_t*, std::string>> runs;
        for (const Character& each : characters_of(text.words, text.is_bold)) {
            cairo_font_face_t* face = faces.face_for(each, text.is_bold);
            if (runs.empty() || runs.back().first != face) runs.emplace_back(face, "");
            runs.back().second += each.bytes;
        }
        use(text.ink);
        cairo_set_font_size(cairo_, em_of(text.size));
        double width = 0;
        for (const auto& [face, words] : runs) {
            cairo_text_extents_t extents{};
            cairo_set_font_face(cairo_, face);
            cairo_text_extents(cairo_, words.c_str(), &extents);
            width += extents.x_advance;
        }
        cairo_move_to(cairo_, text.anchor.x - text.align * width,
                      text.anchor.y + baseline_below_middle(text.size));
        for (const auto& [face, words] : runs) {
            cairo_set_font_face(cairo_, face);
            cairo_show_text(cairo_, words.c_str());
        }
        cairo_new_path(cairo_);
    }

    void draw(const page::Raster& raster) {
        const Image& image = raster.image;
        trace(raster.rect, 0);
        cairo_translate(cairo_, raster.rect.left, raster.rect.top);
        cairo_scale(cairo_, raster.rect.width / image.width, raster.rect.height / image.height);
        cairo_set_source_surface(cairo_, surface_of(image).get(), 0, 0);
        double across = 1;
        double down = 1;
        cairo_user_to_device_distance(cairo_, &across, &down);
        const bool is_file =
            cairo_surface_get_type(cairo_get_target(cairo_)) == CAIRO_SURFACE_TYPE_PDF;
        // Without filtering, a picture that shrinks would lose rows.
        const bool is_sharp = raster.is_sharp && (is_file || std::min(across, down) >= 1.5);
        cairo_pattern_set_filter(cairo_get_source(cairo_),
                                 is_sharp ? CAIRO_FILTER_NEAREST : CAIRO_FILTER_GOOD);
        if (!is_file) cairo_pattern_set_extend(cairo_get_source(cairo_), CAIRO_EXTEND_PAD);
        cairo_fill(cairo_);
    }

    cairo_t* cairo_;
};

cairo_status_t append_bytes(void* bytes, const unsigned char* more, unsigned count) {
    static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(more), count);
    return CAIRO_STATUS_SUCCESS;
}

Surface rasterised(const Page& page, float scale, bool is_clear) {
    require_cairo();
    const auto width = static_cast<int>(std::lround(page.size.width * scale));
    const auto height = static_cast<int>(std::lround(page.size.height * scale));
    check_pixel_count(width, height);
    Surface surface(cairo_image_surface_create(is_clear ? CAIRO_FORMAT_ARGB32 : CAIRO_FORMAT_RGB24,
                                               width, height),
                    cairo_surface_destroy);
    CairoPainter(surface, scale).paint(page, is_clear);
    cairo_surface_flush(surface.get());
    return surface;
}

}  // namespace

std::string pdf_of(const Page& page) {
    constexpr double kPdfPoints = 72.0 / 96;
    require_cairo();
    std::string bytes;
    const Surface surface(
        cairo_pdf_surface_create_for_stream(append_bytes, &bytes, kPdfPoints * page.size.width,
                                            kPdfPoints * page.size.height),
        cairo_surface_destroy);
    // pdfTeX warns of anything later.
    cairo_pdf_surface_restrict_to_version(surface.get(), CAIRO_PDF_VERSION_1_5);
    CairoPainter(surface, kPdfPoints).paint(page, page.is_clear);
    cairo_surface_finish(surface.get());
    check_cairo(cairo_surface_status(surface.get()));
    return bytes;
}

std::string png_of(const Page& page, float scale) {
    std::string bytes;
    check_cairo(cairo_surface_write_to_png_stream(rasterised(page, scale, page.is_clear).get(),
                                                  append_bytes, &bytes));
    return bytes;
}

Image pixels_of(const Page& page, float scale) {
    const Surface surface = rasterised(page, scale, false);
    Image image = Image::black(cairo_image_surface_get_width(surface.get()),
                               cairo_image_surface_get_height(surface.get()), 3);
    const auto* words =
        reinterpret_cast<const std::uint32_t*>(cairo_image_surface_get_data(surface.get()));
    for (std::size_t i = 0; i < image.samples.size(); ++i)
        image.samples[i] = static_cast<std::uint8_t>(words[i / 3] >> (16 - 8 * (i % 3)));
    return image;
}

}  // namespace convscope
