#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/common/indexing.hpp"

namespace convscope::kernels::cpu {

/// One dimension of a product, cut into nearly equal multiples of `unit`.
struct Cut {
    int length;
    int unit;
    int parts;

    int units() const { return divide_up(length, unit); }
    bool can_be_finer() const { return parts < units(); }
    int start(int part) const {
        return std::min(static_cast<int>(std::int64_t{units()} * part / parts) * unit, length);
    }
    int size(int part) const { return start(part + 1) - start(part); }
};

}  // namespace convscope::kernels::cpu
