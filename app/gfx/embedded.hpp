// Files that the build turns into source; see cmake/embed.cmake.
#pragma once

#include <string_view>

namespace convscope::embedded {

extern const std::string_view kMapVertexShader;
extern const std::string_view kMapFragmentShader;

}  // namespace convscope::embedded
