// The system's libraries that a wheel loads at their first use, so that it starts without them.
// Other builds are linked with them, and never lack one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace convscope {

enum class SystemLibrary : std::uint8_t {
    Cairo,
    Curl,
    Egl,
    Fontconfig,
    Freetype,
    Glfw,
    Heif,
    Magick,
    Tiff
};

/// Loads the library, or returns the loader's complaint. None of its functions may be called before
/// this has succeeded.
const std::optional<std::string>& why_lacking(SystemLibrary library);

}  // namespace convscope
