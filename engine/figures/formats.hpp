// A page as the bytes of a file.
#pragma once

#include <span>

#include "engine/figures/page.hpp"

namespace convscope {

/// Text stays text, and pictures are embedded.
std::string svg_of(const Page& page);

// These use Cairo, and throw a MachineError if a wheel does not find it.
std::string pdf_of(const Page& page);
std::string png_of(const Page& page, float scale);
/// RGB, on white.
Image pixels_of(const Page& page, float scale);

/// It loops, and rests on the last frame. All have the first one's size.
std::string gif_of(std::span<const Page> frames, float scale, double seconds_each);

}  // namespace convscope
