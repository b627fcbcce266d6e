// The part of files.hpp that writes.
#include <cerrno>
#include <cstring>
#include <mutex>
#include <set>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "engine/base/errors.hpp"
#include "engine/base/files.hpp"
#include "engine/base/text.hpp"

namespace convscope {
namespace {

namespace fs = std::filesystem;

std::mutex drafts_mutex;

std::set<Path>& open_drafts() {
    static std::set<Path> folders;
    return folders;
}

[[noreturn]] void throw_last_error() {
    throw InputError(ascii_lowercase(std::generic_category().message(errno)));
}

class Descriptor {
public:
    Descriptor(const Path& file, int flags) : number_(open(file.c_str(), flags | O_CLOEXEC, 0666)) {
        if (number_ < 0) throw_last_error();
    }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(number_); }

    int number() const { return number_; }

private:
    int number_;
};

/// A hidden folder beside the target. A library may make temporary files of its own there.
class Draft {
public:
    explicit Draft(const Path& target) {
        std::string name = target.parent_path() / ".convscope-XXXXXX";
        const std::scoped_lock lock(drafts_mutex);
        if (!mkdtemp(name.data())) throw_last_error();
        folder_ = name;
        open_drafts().insert(folder_);
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft() {
        const std::scoped_lock lock(drafts_mutex);
        std::error_code ignored;
        fs::remove_all(folder_, ignored);
        open_drafts().erase(folder_);
    }

    Path file() const { return folder_ / "draft"; }

    void move_to(const Path& target) const {
        // A full disk may show only now, and a power cut must not leave an empty file.
        if (fsync(Descriptor(file(), O_RDONLY).number()) != 0 && errno != EINVAL)
            throw_last_error();
        std::error_code ignored;
        if (const fs::file_status old = fs::status(target, ignored); fs::exists(old))
            fs::permissions(file(), old.permissions(), ignored);
        const std::scoped_lock lock(drafts_mutex);
        if (rename(file().c_str(), target.c_str()) != 0) throw_last_error();
    }

private:
    Path folder_;
};

}  // namespace

void require_writable(const Path& file) {
    if (is_folder(file)) throw FileError(file, "cannot be written: this is a folder");
    std::error_code ignored;
    // A rename would replace a pipe or a device such as /dev/null with an ordinary file.
    if (fs::is_other(file, ignored))
        throw FileError(file, "cannot be written: this is not an ordinary file");
    const Path target = fs::weakly_canonical(fs::absolute(file, ignored), ignored);
    if (access(target.parent_path().c_str(), W_OK | X_OK) != 0) {
        throw FileError(
            file, "cannot be written: " + ascii_lowercase(std::generic_category().message(errno)));
    }
}

void write_atomically(const Path& file, const std::function<void(const Path&)>& write) {
    require_writable(file);
    std::error_code ignored;
    const Path target = fs::exists(file, ignored) ? fs::canonical(file, ignored) : file;
    try {
        const Draft draft(target);
        write(draft.file());
        draft.move_to(target);
    } catch (const InputError& cause) {
        throw FileError(file, fmt::format("cannot be written: {}", cause.what()));
    }
}

void write_file(const Path& file, std::string_view bytes) {
    write_atomically(file, [&bytes](const Path& draft) {
        const Descriptor out(draft, O_WRONLY | O_CREAT);
        while (!bytes.empty()) {
            const ssize_t count = ::write(out.number(), bytes.data(), bytes.size());
            if (count < 0) throw_last_error();
            bytes.remove_prefix(count);
        }
    });
}

std::string set_aside(const Path& file) {
    const Path kept = Path(file).concat(".damaged");
    std::error_code error;
    fs::rename(file, kept, error);
    return fmt::format("{} is damaged, and {}", file.string(),
                       error ? "is not used" : "was set aside as " + kept.filename().string());
}

void abandon_writes() {
    drafts_mutex.lock();
    std::error_code ignored;
    // The writer may add a file while the folder is being emptied.
    for (int pass = 0; pass < 3; ++pass) {
        for (const Path& folder : open_drafts()) fs::remove_all(folder, ignored);
    }
}

}  // namespace convscope
