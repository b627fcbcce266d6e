#pragma once

#include <cstdint>
#include <vector>

#include "engine/base/files.hpp"
#include "engine/base/tensor.hpp"

namespace convscope {

struct IdxArray {
    Shape shape;
    std::vector<std::uint8_t> bytes;
};

/// Reads an IDX file of unsigned bytes, MNIST's format, gzipped or not.
IdxArray read_idx(const Path& file);

}  // namespace convscope
