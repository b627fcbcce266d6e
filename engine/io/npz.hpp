// NumPy's format for named arrays: a zip archive of .npy files.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/elements.hpp"
#include "engine/base/files.hpp"

namespace convscope {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

std::map<std::string, StoredTensor> read_npz(const Path& file);

/// Writes atomically and, like numpy.savez, without compression.
void write_npz(const Path& file, const NamedTensors& tensors);

}  // namespace convscope
