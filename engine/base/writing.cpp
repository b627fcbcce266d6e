// The part of files.hpp that writes.
#include <atomic>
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

struct Reservation {
    Path file;
    std::atomic<bool> is_an_input = false;
};

Reservation& reservation() {
    static Reservation only;
    return only;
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
        // fsync reports a full disk, and keeps a power cut from leaving an empty file.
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

/// Follows symlinks to their target, which need not exist yet.
Path behind_links(Path file) {
    constexpr int kMostLinks = 40;
    std::error_code ignored;
    for (int link = 0; link < kMostLinks && fs::is_symlink(file, ignored); ++link)
        file = file.parent_path() / fs::read_symlink(file, ignored);
    return fs::absolute(file, ignored);
}

void require_replaceable(const Path& file) {
    if (reservation().is_an_input) require_not_output(file);
    std::error_code error;
    const fs::file_status status = fs::status(file, error);
    if (!fs::status_known(status)) throw InputError(ascii_lowercase(error.message()));
    if (!fs::exists(status)) return;
    if (fs::is_directory(status)) throw InputError("this is a folder");
    // A rename would replace a pipe or a device such as /dev/null with an ordinary file.
    if (fs::is_other(status)) throw InputError("this is not an ordinary file");
    // A rename also ignores the file's permissions, and access() lets root write to any file.
    constexpr auto kWrite =
        fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    if ((status.permissions() & kWrite) == fs::perms::none || access(file.c_str(), W_OK) != 0)
        throw InputError("the file is read-only");
}

void with_draft(const Path& file, const std::function<void(const Draft&, const Path&)>& use) try {
    require_replaceable(file);
    const Path target = behind_links(file);
    use(Draft(target), target);
} catch (const FileError&) {
    throw;
} catch (const InputError& cause) {
    throw FileError(file, fmt::format("cannot be written: {}", cause.what()));
}

}  // namespace

void require_writable(const Path& file) {
    with_draft(file, [](const Draft& /*draft*/, const Path& /*target*/) {});
}

void reserve_for_output(const Path& file) {
    reservation().file = file;
}

void require_not_output(const Path& input) {
    Reservation& reserved = reservation();
    std::error_code ignored;
    if (reserved.file.empty() || !fs::equivalent(input, reserved.file, ignored)) return;
    reserved.is_an_input = true;
    throw FileError(reserved.file,
                    "this is an input of the same command, so it is not replaced; give the output "
                    "another name");
}

void write_atomically(const Path& file, const std::function<void(const Path&)>& write) {
    with_draft(file, [&](const Draft& draft, const Path& target) {
        write(draft.file());
        require_replaceable(file);
        draft.move_to(target);
    });
}

void write_file(const Path& file, std::string_view bytes) {
    write_atomically(file, [&bytes](const Path& draft) { write_at(draft, 0, bytes); });
}

void write_at(const Path& draft, std::int64_t offset, std::string_view bytes) {
    const Descriptor out(draft, O_WRONLY | O_CREAT);
    while (!bytes.empty()) {
        const ssize_t count = pwrite(out.number(), bytes.data(), bytes.size(), offset);
        if (count < 0) throw_last_error();
        bytes.remove_prefix(count);
        offset += count;
    }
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
