#include "engine/base/errors.hpp"

#include <new>

#include "engine/base/text.hpp"

namespace convscope {

std::string error_line(const std::exception& error) {
    if (dynamic_cast<const std::bad_alloc*>(&error)) return "there is not enough memory";
    return printable(error.what());
}

}  // namespace convscope
