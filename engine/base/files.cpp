#include "engine/base/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <unistd.h>

#include "engine/base/errors.hpp"
#include "engine/base/memory.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

namespace fs = std::filesystem;

struct FileCloser {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using OpenFile = std::unique_ptr<std::FILE, FileCloser>;

std::string last_error() {
    return ascii_lowercase(std::generic_category().message(errno));
}

}  // namespace

void require_readable(const Path& file, std::uintmax_t largest) {
    require_not_output(file);
    if (access(file.c_str(), R_OK) != 0) throw FileError(file, last_error());
    if (is_folder(file)) throw FileError(file, "this is a folder, and a file is needed");
    if (!fs::is_regular_file(file)) throw FileError(file, "this is not an ordinary file");
    if (fs::file_size(file) == 0) throw FileError(file, "the file is empty");
    if (fs::file_size(file) > largest)
        throw FileError(file, "the file is over " + std::to_string((largest + 1) >> 30) + " GiB");
}

std::string read_file(const Path& file) {
    require_readable(file);
    require_memory(fs::file_size(file));
    std::string bytes(fs::file_size(file), '\0');
    const OpenFile stream(std::fopen(file.c_str(), "rb"));
    if (!stream || std::fread(bytes.data(), 1, bytes.size(), stream.get()) != bytes.size()) {
        throw FileError(file, "cannot be read: " + last_error());
    }
    return bytes;
}

std::vector<Path> list_folder(const Path& folder) {
    std::error_code error;
    std::vector<Path> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (!entry.path().filename().native().starts_with('.')) entries.push_back(entry.path());
    }
    if (error) throw FileError(folder, ascii_lowercase(error.message()));
    std::ranges::sort(entries, natural_less, &Path::native);
    return entries;
}

bool is_folder(const Path& path) {
    std::error_code ignored;
    return fs::is_directory(path, ignored);
}

std::string extension_of(const Path& file) {
    return ascii_lowercase(file.extension().native());
}

}  // namespace convscope
