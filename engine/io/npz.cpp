#include "engine/io/npz.hpp"

#include <array>
#include <memory>

#include <fmt/core.h>
#include <zip.h>

#include "engine/base/errors.hpp"
#include "engine/base/text.hpp"
#include "engine/io/npy.hpp"

namespace convscope {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr zip_uint64_t kLargestUnpacked = zip_uint64_t{8} << 30;

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

InputError complaint_of(zip_t* archive) {
    return InputError{ascii_lowercase(zip_strerror(archive))};
}

/// From the directory alone, so that nothing is unpacked in vain.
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
    if (total > kLargestUnpacked) throw InputError("its arrays unpack to over 8 GiB");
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

}  // namespace

std::map<std::string, StoredTensor> read_npz(const Path& file) {
    require_readable(file);
    const Archive archive(zip_open(file.c_str(), ZIP_RDONLY, nullptr), zip_discard);
    if (!archive) throw FileError(file, "this is not an .npz archive, or it is truncated");
    std::map<std::string, StoredTensor> tensors;
    for (const zip_stat_t& entry : naming_file(file, [&] { return entries_of(archive.get()); })) {
        std::string name = entry.name;
        if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
        try {
            if (tensors.contains(name)) throw InputError("it is stored twice");
            tensors[name] = decode_npy(read_entry(archive.get(), entry));
        } catch (const InputError& error) {
            throw FileError(file, fmt::format("'{}': {}", name, error.what()));
        }
    }
    return tensors;
}

void write_npz(const Path& file, const NamedTensors& tensors) {
    write_atomically(file, [&](const Path& partial) {
        Archive archive(zip_open(partial.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
        if (!archive) throw InputError("the archive cannot be created");
        std::vector<std::string> contents;  // libzip reads them only when the archive is closed.
        contents.reserve(tensors.size());
        for (const auto& [name, tensor] : tensors) {
            const std::string& bytes = contents.emplace_back(encode_npy(tensor));
            zip_source_t* source = zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0);
            const std::string entry = name + std::string(kSuffix);
            const zip_int64_t index = zip_file_add(archive.get(), entry.c_str(), source, 0);
            if (index < 0) {
                zip_source_free(source);
                throw complaint_of(archive.get());
            }
            zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
        }
        if (zip_close(archive.get()) != 0) throw complaint_of(archive.get());
        [[maybe_unused]] const zip_t* freed_by_close = archive.release();
    });
}

}  // namespace convscope
