// The mark at the end of each file that convscope writes for the user: "convscope KIND CRC", where
// CRC is the CRC-32 of all the bytes before it. So a file that has been edited since bears no mark.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/base/files.hpp"

namespace convscope {

enum class FileKind : std::uint8_t {
    Screenshot,
    Picture,
    Reference,
    Arrays,
    Report,
    Trace,
    Model,
    Individual,
    Table,
    Svg,
    Pdf,
    Animation
};

/// The kind's name as the mark spells it.
std::string_view name_of(FileKind kind);

/// Adds the mark to a whole PNG, GIF, PDF, ONNX, JSON or XML file, in a place that its readers
/// ignore. A CSV file gets it as the last cell, which must be empty.
std::string with_mark(std::string bytes, FileKind kind);

/// Makes the mark the comment of a zip archive that has none.
void mark_archive(const Path& file, FileKind kind);

/// The kind in the file's mark. None if it has no mark, or has been edited since.
std::optional<FileKind> marked_kind(const Path& file);

/// Throws a FileError unless the existing file is one of this kind that convscope wrote.
void require_own(const Path& file, FileKind kind);

}  // namespace convscope
