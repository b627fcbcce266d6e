#pragma once

#include <span>

#include "engine/figures/page.hpp"
#include "engine/io/mark.hpp"

namespace convscope {

/// By the extension. Throws a FileError unless that is .png, .svg, .pdf or .gif.
FileKind figure_kind(const Path& file);

/// An animation has a page for each frame, and any other figure has one.
void write_figure(const Path& file, std::span<const Page> pages, const FigureStyle& style,
                  double seconds_each = 0);

}  // namespace convscope
