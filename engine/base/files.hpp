#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace convscope {

using Path = std::filesystem::path;

/// Protobuf and stb_image both count bytes in an int.
constexpr std::uintmax_t kLargestFileBytes = (std::uintmax_t{1} << 31) - 1;

/// Throws a FileError unless `file` is a readable file with something in it.
void require_readable(const Path& file, std::uintmax_t largest = kLargestFileBytes);

/// Throws a FileError unless a file could be made there, so that long work is not done in vain. A
/// read-only file is never replaced.
void require_writable(const Path& file);

/// Names the file that a command is going to replace. From then on it is an error to read that file
/// under any name, and after such an attempt, to write it.
void reserve_for_output(const Path& file);
/// Throws a FileError for the reserved file. `require_readable` does this too.
void require_not_output(const Path& input);

std::string read_file(const Path& file);

/// Has `write` make a file under another name, then moves it into place: a failure leaves no
/// half-written file, and whatever was there before stays.
void write_atomically(const Path& file, const std::function<void(const Path&)>& write);
void write_file(const Path& file, std::string_view bytes);
/// Writes at `offset` in the temporary file of `write_atomically`, creating it if need be.
void write_at(const Path& draft, std::int64_t offset, std::string_view bytes);

/// Renames a damaged file that convscope wrote, and returns a message for the user.
std::string set_aside(const Path& file);

/// For a program that is about to end: removes the files being written, and blocks all writers.
void abandon_writes();

/// The folder's entries in natural order, without hidden ones.
std::vector<Path> list_folder(const Path& folder);

/// Returns false also if the path cannot be examined; reading it then reports the cause.
bool is_folder(const Path& path);

/// Returns the extension with its dot, in lower case.
std::string extension_of(const Path& file);

}  // namespace convscope
