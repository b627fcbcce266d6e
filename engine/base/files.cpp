#include "engine/base/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <fmt/core.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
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

void require_readable(const Path& file) {
    if (access(file.c_str(), R_OK) != 0) throw FileError(file, last_error());
    if (is_folder(file)) throw FileError(file, "this is a folder, and a file is needed");
    if (!fs::is_regular_file(file)) throw FileError(file, "this is not an ordinary file");
    if (fs::file_size(file) == 0) throw FileError(file, "the file is empty");
    if (fs::file_size(file) > kLargestFileBytes) throw FileError(file, "the file is over 2 GiB");
}

std::string read_file(const Path& file) {
    require_readable(file);
    std::string bytes(fs::file_size(file), '\0');
    const OpenFile stream(std::fopen(file.c_str(), "rb"));
    if (!stream || std::fread(bytes.data(), 1, bytes.size(), stream.get()) != bytes.size()) {
        throw FileError(file, "cannot be read: " + last_error());
    }
    return bytes;
}

void write_atomically(const Path& file, const std::function<void(const Path&)>& write) {
    if (is_folder(file)) throw FileError(file, "cannot be written: this is a folder");
    std::error_code error;
    // A rename would replace a link, a pipe or a device such as /dev/null with an ordinary file.
    const Path target = fs::exists(file, error) ? fs::canonical(file, error) : file;
    if (fs::is_other(file, error)) {
        throw FileError(file, "cannot be written: this is not an ordinary file");
    }
    const Path partial = target.parent_path() / fmt::format(".convscope-{}.partial", gettid());
    try {
        write(partial);
        fs::rename(partial, target, error);
        if (error) throw InputError(ascii_lowercase(error.message()));
    } catch (const InputError& cause) {
        fs::remove(partial, error);
        throw FileError(file, fmt::format("cannot be written: {}", cause.what()));
    } catch (...) {
        fs::remove(partial, error);
        throw;
    }
}

void write_file(const Path& file, std::string_view bytes) {
    write_atomically(file, [bytes](const Path& partial) {
        const OpenFile stream(std::fopen(partial.c_str(), "wb"));
        if (!stream || std::fwrite(bytes.data(), 1, bytes.size(), stream.get()) != bytes.size() ||
            std::fflush(stream.get()) != 0) {
            throw InputError(last_error());
        }
    });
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

void require_writable(const Path& file) {
    const Path folder = std::filesystem::absolute(file).parent_path();
    if (is_folder(file)) throw FileError(file, "this is a folder");
    if (access(folder.c_str(), W_OK | X_OK) != 0) {
        throw FileError(file, "cannot be written: " + std::generic_category().message(errno));
    }
}

}  // namespace convscope
