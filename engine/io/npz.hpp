// NumPy's format for named arrays: a zip archive of .npy files.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/elements.hpp"
#include "engine/base/files.hpp"
#include "engine/io/mark.hpp"

namespace convscope {

constexpr std::uintmax_t kLargestNpzBytes = std::uintmax_t{8} << 30;

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;
/// Arrays of strings by name, each held as the bytes of a whole .npy file.
using TextArrays = std::map<std::string, std::string>;

/// Checks the file's content, not its name.
bool is_npz(const Path& file);

/// Returns the numeric arrays. Arrays of strings go to `text`, if that is given.
std::map<std::string, StoredTensor> read_npz(const Path& file, TextArrays* text = nullptr);

/// Adds a tensor to the array of that name, along the first axis.
using AppendTensor = std::function<void(const std::string& name, const Tensor& tensor)>;

/// Writes atomically and, like numpy.savez, without compression. What `fill` appends goes to the
/// disk at once. The same arrays give the same bytes.
void write_npz(const Path& file, FileKind kind,
               const std::function<void(const AppendTensor&)>& fill, const TextArrays& text = {});
void write_npz(const Path& file, const NamedTensors& tensors);

}  // namespace convscope
