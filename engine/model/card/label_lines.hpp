// Labels that are written one to a line.
#pragma once

#include <cstdint>

#include "engine/model/card/settings.hpp"

namespace convscope {

struct NumberedName {
    std::int64_t number = 0;
    std::string name;
    std::string id;
};

/// The numbers must run from 0 or from 1, in any order, with none missing or repeated.
Labels in_order(std::vector<NumberedName> entries);

/// Parses the line and table formats of `parse_labels`.
Labels labels_in_lines(std::string_view text, int classes);

}  // namespace convscope
