#include "engine/io/mark.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>

#include <fmt/core.h>
#include <zlib.h>

#include "engine/base/errors.hpp"

namespace convscope {
namespace {

constexpr std::array<std::string_view, 12> kNames{
    "screenshot", "picture",    "reference", "arrays", "report", "trace",
    "model",      "individual", "table",     "svg",    "pdf",    "animation"};
constexpr std::string_view kStart = "convscope ";

uLong crc_of(std::string_view bytes, uLong before = 0) {
    return crc32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

uLong crc_of_start(std::istream& stream, std::streamoff count) {
    std::string chunk(1 << 20, '\0');
    uLong crc = 0;
    for (stream.seekg(0); count > 0 && stream.good(); count -= stream.gcount()) {
        stream.read(chunk.data(), std::min<std::streamoff>(count, std::ssize(chunk)));
        crc = crc_of({chunk.data(), static_cast<std::size_t>(stream.gcount())}, crc);
    }
    return crc;
}

std::string mark_of(FileKind kind, uLong crc) {
    return fmt::format("{}{} {:08x}", kStart, name_of(kind), crc);
}

char mark_size(FileKind kind) {
    return static_cast<char>(mark_of(kind, 0).size());
}

std::string big_endian(uLong number) {
    return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
            static_cast<char>(number >> 8), static_cast<char>(number)};
}

/// Adds the mark as a private chunk before IEND, whose name tells editors not to copy it.
std::string marked_png(std::string bytes, FileKind kind) {
    constexpr std::size_t kEndChunk = 12;
    const std::string end = bytes.substr(bytes.size() - kEndChunk);
    bytes.resize(bytes.size() - kEndChunk);
    bytes += big_endian(mark_size(kind)) + "cvSC";
    const std::string mark = mark_of(kind, crc_of(bytes));
    return bytes + mark + big_endian(crc_of("cvSC" + mark)) + end;
}

/// Adds the mark as a metadata property: protobuf field 14, with key and value as fields 1 and 2.
std::string marked_onnx(std::string bytes, FileKind kind) {
    const std::string entry = std::string("\x0A\x0Awritten_by\x12") + mark_size(kind);
    bytes += {'\x72', static_cast<char>(std::ssize(entry) + mark_size(kind))};
    bytes += entry;
    bytes += mark_of(kind, crc_of(bytes));
    return bytes;
}

std::string marked_text(std::string bytes, FileKind kind, std::string_view opening,
                        std::string_view closing) {
    bytes += opening;
    bytes += mark_of(kind, crc_of(bytes));
    bytes += closing;
    return bytes;
}

/// The bytes of the file's own format that follow the mark.
std::size_t bytes_after_mark(FileKind kind) {
    switch (kind) {
        case FileKind::Screenshot:
        case FileKind::Picture: return 16;
        case FileKind::Svg:
        case FileKind::Report: return 5;
        case FileKind::Animation: return 2;
        case FileKind::Trace:
        case FileKind::Individual: return 3;
        case FileKind::Pdf:
        case FileKind::Table: return 1;
        case FileKind::Model:
        case FileKind::Reference:
        case FileKind::Arrays: break;
    }
    return 0;
}

}  // namespace

std::string_view name_of(FileKind kind) {
    return kNames[static_cast<int>(kind)];
}

std::string with_mark(std::string bytes, FileKind kind) {
    switch (kind) {
        case FileKind::Screenshot:
        case FileKind::Picture: return marked_png(std::move(bytes), kind);
        case FileKind::Model: return marked_onnx(std::move(bytes), kind);
        case FileKind::Pdf: return marked_text(std::move(bytes), kind, "% ", "\n");
        case FileKind::Animation:  // A comment extension, before the trailer.
            bytes.pop_back();
            return marked_text(std::move(bytes), kind, std::string("\x21\xFE") + mark_size(kind),
                               {"\0;", 2});
        case FileKind::Svg:
        case FileKind::Report: return marked_text(std::move(bytes), kind, "<!-- ", " -->\n");
        case FileKind::Trace:
        case FileKind::Individual:
            bytes.resize(bytes.rfind('}'));
            return marked_text(std::move(bytes), kind, R"(,"written_by":")", "\"}\n");
        case FileKind::Table:
            bytes.pop_back();
            return marked_text(std::move(bytes), kind, "", "\n");
        case FileKind::Reference:
        case FileKind::Arrays: break;
    }
    throw std::logic_error("an archive is marked in its file");
}

void mark_archive(const Path& file, FileKind kind) {
    std::fstream stream(file, std::ios::binary | std::ios::in | std::ios::out);
    // An archive ends with the length of its comment, in two bytes with the low one first.
    stream.seekp(-2, std::ios::end).put(mark_size(kind)).put(0);
    const std::streamoff size = stream.tellp();
    const std::string mark = mark_of(kind, crc_of_start(stream, size));
    if (!(stream.seekp(size) << mark).flush()) throw InputError("the disk may be full");
}

std::optional<FileKind> marked_kind(const Path& file) {
    constexpr std::streamoff kWithin = 64;
    std::ifstream stream(file, std::ios::binary | std::ios::ate);
    const std::streamoff size = stream.tellg();
    if (size < kWithin) return std::nullopt;
    std::string tail(kWithin, '\0');
    stream.seekg(size - kWithin).read(tail.data(), kWithin);
    const std::size_t start = tail.rfind(kStart);
    if (start == std::string::npos) return std::nullopt;
    const uLong crc = crc_of_start(stream, size - kWithin + static_cast<std::streamoff>(start));
    for (std::size_t index = 0; index < kNames.size(); ++index) {
        const auto kind = static_cast<FileKind>(index);
        const std::string mark = mark_of(kind, crc);
        if (tail.substr(start).starts_with(mark) &&
            start + mark.size() + bytes_after_mark(kind) == tail.size())
            return kind;
    }
    return std::nullopt;
}

void require_own(const Path& file, FileKind kind) {
    const std::optional<FileKind> found = marked_kind(file);
    if (found == kind) return;
    throw FileError(file,
                    fmt::format("{}; give another name, or --force to replace it",
                                found ? fmt::format("this is a file of another kind ({}, not {})",
                                                    name_of(*found), name_of(kind))
                                      : "this file exists, and is not one that convscope wrote"));
}

}  // namespace convscope
