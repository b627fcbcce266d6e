#include "engine/io/npz.hpp"

#include <array>
#include <ctime>
#include <fstream>
#include <memory>

#include <fmt/core.h>
#include <zip.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/npy.hpp"

namespace convscope {
namespace {

constexpr std::string_view kSuffix = ".npy";

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

InputError complaint_of(zip_t* archive) {
    return InputError{ascii_lowercase(zip_strerror(archive))};
}

/// Lists the entries from the zip directory alone, without decompressing anything.
std::vector<zip_stat_t> entries_of(zip_t* archive) {
    std::vector<zip_stat_t> entries(zip_get_num_entries(archive, 0));
    zip_uint64_t total = 0;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        zip_stat_t& entry = entries[index];
        if (zip_stat_index(archive, index, ZIP_FL_ENC_RAW, &entry) != 0)
            throw complaint_of(archive);
        if (entry.size > kLargestFileBytes)
            throw InputError(fmt::format("'{}' unpacks to over 2 GiB", entry.name));
        total += entry.size;
    }
    if (total > kLargestNpzBytes) throw InputError("its arrays unpack to over 8 GiB");
    require_memory(total);
    return entries;
}

std::string read_entry(zip_t* archive, const zip_stat_t& entry) {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream(
        zip_fopen_index(archive, entry.index, 0), zip_fclose);
    if (!stream) throw complaint_of(archive);
    // Read to the very end, which is where the checksum is checked.
    std::string bytes;
    std::array<char, 1 << 16> chunk{};
    while (const zip_int64_t count = zip_fread(stream.get(), chunk.data(), chunk.size())) {
        if (count < 0 || bytes.size() + count > entry.size) throw InputError("the data is damaged");
        bytes.append(chunk.data(), count);
    }
    return bytes;
}

/// An array that grows in a .npy file of its own, since an archive is written from start to end.
struct Spool {
    std::string name;
    Path file;
    Shape shape;
    std::int64_t size = 0;

    void append(const Tensor& tensor) {
        if (size == 0) {
            shape = tensor.shape;
            size = std::ssize(npy_header(shape));
        } else {
            if (shape.empty()) shape = {1};
            if (!tensor.shape.empty() && !std::ranges::equal(std::span(shape).subspan(1),
                                                             std::span(tensor.shape).subspan(1)))
                throw InputError(fmt::format(
                    "the size of '{}' differs from one input to the next; write a file for each",
                    name));
            shape[0] += tensor.shape.empty() ? 1 : tensor.shape[0];
        }
        const std::string_view bytes(reinterpret_cast<const char*>(tensor.values.data()),
                                     tensor.values.size() * sizeof(float));
        write_at(file, 0, npy_header(shape));
        write_at(file, size, bytes);
        size += std::ssize(bytes);
    }
};

void add_entry(zip_t* archive, const std::string& name, zip_source_t* source) {
    const zip_int64_t index =
        zip_file_add(archive, (name + std::string(kSuffix)).c_str(), source, 0);
    if (index < 0) {
        zip_source_free(source);
        throw complaint_of(archive);
    }
    zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
    std::tm earliest{.tm_mday = 1, .tm_year = 80, .tm_isdst = -1};
    zip_file_set_mtime(archive, index, std::mktime(&earliest), 0);
}

}  // namespace

bool is_npz(const Path& file) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) return false;
    std::string start(4, '\0');
    std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
    return start == "PK\x03\x04";
}

std::map<std::string, StoredTensor> read_npz(const Path& file, TextArrays* text) {
    require_readable(file, kLargestNpzBytes);
    const Archive archive(zip_open(file.c_str(), ZIP_RDONLY, nullptr), zip_discard);
    if (!archive) throw FileError(file, "this is not an .npz archive, or it is truncated");
    std::map<std::string, StoredTensor> tensors;
    for (const zip_stat_t& entry : naming_file(file, [&] { return entries_of(archive.get()); })) {
        std::string name = entry.name;
        if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
        try {
            if (tensors.contains(name)) throw InputError("it is stored twice");
            std::string bytes = read_entry(archive.get(), entry);
            if (!holds_text(bytes)) {
                tensors[name] = decode_npy(bytes);
                tensors[name].place = static_cast<int>(entry.index);
            } else if (text) {
                (*text)[name] = std::move(bytes);
            }
        } catch (const InputError& error) {
            throw FileError(file, fmt::format("'{}': {}", name, error.what()));
        }
    }
    return tensors;
}

void write_npz(const Path& file, FileKind kind,
               const std::function<void(const AppendTensor&)>& fill, const TextArrays& text) {
    write_atomically(file, [&](const Path& draft) {
        std::vector<Spool> spools;
        std::map<std::string, std::size_t> places;
        fill([&](const std::string& name, const Tensor& tensor) {
            const auto [place, is_new] = places.emplace(name, spools.size());
            if (is_new) spools.push_back({name, Path(draft).concat(std::to_string(spools.size()))});
            spools[place->second].append(tensor);
        });
        Archive archive(zip_open(draft.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
        if (!archive) throw InputError("the archive cannot be created");
        for (const Spool& spool : spools) {
            add_entry(archive.get(), spool.name,
                      zip_source_file(archive.get(), spool.file.c_str(), 0, spool.size));
        }
        for (const auto& [name, bytes] : text) {
            add_entry(archive.get(), name,
                      zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0));
        }
        if (zip_close(archive.get()) != 0) throw complaint_of(archive.get());
        [[maybe_unused]] const zip_t* freed_by_close = archive.release();
        mark_archive(draft, kind);
    });
}

void write_npz(const Path& file, const NamedTensors& tensors) {
    write_npz(file, FileKind::Arrays, [&](const AppendTensor& append) {
        for (const auto& [name, tensor] : tensors) append(name, tensor);
    });
}

}  // namespace convscope
