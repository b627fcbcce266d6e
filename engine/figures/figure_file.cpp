#include "engine/figures/figure_file.hpp"

#include "engine/base/errors.hpp"
#include "engine/figures/formats.hpp"

namespace convscope {

FileKind figure_kind(const Path& file) {
    const std::string extension = extension_of(file);
    if (extension == ".png") return FileKind::Picture;
    if (extension == ".svg") return FileKind::Svg;
    if (extension == ".pdf") return FileKind::Pdf;
    if (extension == ".gif") return FileKind::Animation;
    throw FileError(file,
                    "a figure's name must end in .png, .svg or .pdf, or in .gif for an animation");
}

void write_figure(const Path& file, std::span<const Page> pages, const FigureStyle& style,
                  double seconds_each) {
    const FileKind kind = figure_kind(file);
    std::string bytes = naming_file(file, [&] {
        if (kind == FileKind::Svg) return svg_of(pages.front());
        if (kind == FileKind::Pdf) return pdf_of(pages.front());
        if (kind == FileKind::Picture) return png_of(pages.front(), style.scale.value_or(2));
        return gif_of(pages, style.scale.value_or(1), seconds_each);
    });
    write_file(file, with_mark(std::move(bytes), kind));
}

}  // namespace convscope
