#include "engine/model/hub/download.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <thread>

#include <curl/curl.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sha2.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/base/assets.hpp"
#include "engine/base/errors.hpp"
#include "engine/base/on_demand.hpp"

namespace convscope {
namespace {

using namespace std::chrono_literals;

constexpr int kMostAttempts = 5;
constexpr long kPatienceSeconds = 30;
constexpr std::chrono::seconds kLongestPause = 120s;

/// Empty if the file cannot be read.
std::string sha256_of(const Path& file) {
    std::array<char, SHA256_DIGEST_STRING_LENGTH> hex{};
    return SHA256File(file.c_str(), hex.data()) ? hex.data() : "";
}

/// Locked, so that two programs never add to it at once.
class PartialFile {
public:
    explicit PartialFile(Path path) : path_(std::move(path)) {
        make_private_folder(path_.parent_path());
        descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
        if (descriptor_ < 0) fail(errno);
        if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            close(descriptor_);
            throw MachineError("another convscope is downloading this model");
        }
    }
    PartialFile(const PartialFile&) = delete;
    PartialFile& operator=(const PartialFile&) = delete;
    ~PartialFile() { close(descriptor_); }

    const Path& path() const { return path_; }
    std::int64_t size() const { return lseek(descriptor_, 0, SEEK_END); }

    /// Returns errno, or 0.
    int append(std::string_view bytes) const {
        while (!bytes.empty()) {
            const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
            if (written < 0) return errno;
            bytes.remove_prefix(written);
        }
        return 0;
    }
    void clear() const {
        if (ftruncate(descriptor_, 0) != 0) fail(errno);
    }
    void finish_as(const Path& name) const {
        if (fsync(descriptor_) != 0 || rename(path_.c_str(), name.c_str()) != 0) fail(errno);
    }
    [[noreturn]] void fail(int error) const {
        throw MachineError(fmt::format("{} cannot be written: {}", path_.native(),
                                       std::generic_category().message(error)));
    }

private:
    Path path_;
    int descriptor_ = -1;
};

/// One request, for all that the file lacks.
struct Transfer {
    const HubModel& model;
    const PartialFile& file;
    const DownloadProgress& progress;
    int write_error = 0;
    long status = 0;
    curl_off_t retry_after =
        0;  ///< In seconds, also if the server gave a date. Zero if it gave none.
    std::array<char, CURL_ERROR_SIZE> message{};

    static std::size_t take(char* bytes, std::size_t /*size*/, std::size_t count, Transfer* self) {
        if (self->file.size() + static_cast<std::int64_t>(count) > self->model.bytes) return 0;
        self->write_error = self->file.append({bytes, count});
        return self->write_error == 0 ? count : 0;
    }

    static int report(Transfer* self, curl_off_t /*a*/, curl_off_t /*b*/, curl_off_t /*c*/,
                      curl_off_t /*d*/) {
        return self->progress(self->file.size()) ? 0 : 1;
    }

    /// Whether the server's refusal is one that passes.
    bool met_busy_server() const {
        return std::ranges::count(std::array{408, 429, 500, 502, 503, 504}, status) > 0;
    }

    std::string cause_of(CURLcode result) const {
        return message[0] != '\0' ? message.data() : curl_easy_strerror(result);
    }

    CURLcode run() {
        const std::unique_ptr<CURL, void (*)(CURL*)> owner(curl_easy_init(), curl_easy_cleanup);
        const auto set = [&](CURLoption option, auto value) {
            curl_easy_setopt(owner.get(), option, value);
        };
        set(CURLOPT_URL, model.url().c_str());
        set(CURLOPT_PROTOCOLS_STR, "http,https");
        set(CURLOPT_FOLLOWLOCATION, 1L);
        set(CURLOPT_MAXREDIRS, 10L);
        set(CURLOPT_FAILONERROR, 1L);
        set(CURLOPT_NOSIGNAL, 1L);
        set(CURLOPT_USERAGENT, "convscope");
        set(CURLOPT_CONNECTTIMEOUT, kPatienceSeconds);
        set(CURLOPT_LOW_SPEED_LIMIT, 1L);
        set(CURLOPT_LOW_SPEED_TIME, kPatienceSeconds);
        set(CURLOPT_RESUME_FROM_LARGE, curl_off_t{file.size()});
        set(CURLOPT_ERRORBUFFER, message.data());
        set(CURLOPT_WRITEFUNCTION, take);
        set(CURLOPT_WRITEDATA, this);
        set(CURLOPT_NOPROGRESS, 0L);
        set(CURLOPT_XFERINFOFUNCTION, report);
        set(CURLOPT_XFERINFODATA, this);
        const CURLcode result = curl_easy_perform(owner.get());
        curl_easy_getinfo(owner.get(), CURLINFO_RESPONSE_CODE, &status);
        curl_easy_getinfo(owner.get(), CURLINFO_RETRY_AFTER, &retry_after);
        if (write_error != 0) file.fail(write_error);
        return result;
    }
};

[[noreturn]] void give_up(const HubModel& model, const PartialFile& file, std::string_view cause) {
    const bool can_resume = file.size() > 0;
    if (std::error_code ignored; !can_resume) std::filesystem::remove(file.path(), ignored);
    throw MachineError(fmt::format("{} could not be downloaded: {}{}", model.url(), cause,
                                   can_resume ? "; another try goes on from here" : ""));
}

/// Returns false if it was told to stop.
bool pause_for(std::chrono::seconds time, const std::function<bool()>& goes_on) {
    using Clock = std::chrono::steady_clock;
    for (const auto end = Clock::now() + time; Clock::now() < end;
         std::this_thread::sleep_for(50ms)) {
        if (!goes_on()) return false;
    }
    return true;
}

/// Returns false if it was told to stop.
bool fetch_the_rest(const HubModel& model, const PartialFile& file,
                    const DownloadProgress& progress, const DownloadPause& on_pause) {
    for (int attempt = 1; file.size() < model.bytes; ++attempt) {
        const std::int64_t before = file.size();
        Transfer transfer{model, file, progress};
        const CURLcode result = transfer.run();
        if (result == CURLE_ABORTED_BY_CALLBACK) return false;
        // A file that ends early or goes on too long is not the one that is listed.
        if (result == CURLE_OK || result == CURLE_WRITE_ERROR) break;
        const std::string cause = transfer.cause_of(result);
        if (transfer.met_busy_server() && attempt < kMostAttempts) {
            const std::chrono::seconds time(transfer.retry_after > 0 ? transfer.retry_after
                                                                     : 1 << (attempt - 1));
            if (time > kLongestPause) {
                give_up(model, file,
                        fmt::format("{}; the server asks for a wait of {} minutes", cause,
                                    (time.count() - 1) / 60 + 1));
            }
            on_pause(time);
            if (!pause_for(time, [&] { return progress(file.size()); })) return false;
            continue;
        }
        const bool cannot_resume = result == CURLE_RANGE_ERROR || transfer.status == 416;
        if (cannot_resume) file.clear();
        if (attempt == kMostAttempts || (!cannot_resume && file.size() == before))
            give_up(model, file, cause);
    }
    return true;
}

}  // namespace

bool download(const HubModel& model, const DownloadProgress& progress,
              const DownloadPause& on_pause) {
    const Path target = model.local_file();
    if (model.is_downloaded() && sha256_of(target) == model.sha256) return true;
    if (const std::optional<std::string>& complaint = why_lacking(SystemLibrary::Curl))
        throw MachineError(fmt::format("downloading needs libcurl ({})", *complaint));
    const PartialFile file(Path(target) += ".partial");
    // If the sum is wrong after going on from an earlier try, that part may be to blame.
    for (bool is_last_try = false; !is_last_try;) {
        is_last_try = file.size() == 0;
        if (!fetch_the_rest(model, file, progress, on_pause)) return false;
        if (sha256_of(file.path()) == model.sha256) {
            file.finish_as(target);
            return true;
        }
        file.clear();
    }
    give_up(model, file, "its checksum is wrong, so it was thrown away");
}

}  // namespace convscope
