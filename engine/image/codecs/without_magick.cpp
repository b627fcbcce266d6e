#include <fmt/core.h>

#include "engine/base/errors.hpp"
#include "engine/image/codecs/format.hpp"

namespace convscope {

RawImage decode_other(std::string_view /*bytes*/, const OtherFormat& format) {
    throw InputError(fmt::format(
        "{} is not supported by this build, which lacks ImageMagick; convert it to PNG or JPEG",
        format.name));
}

bool has_fallback_decoder() {
    return false;
}

}  // namespace convscope
