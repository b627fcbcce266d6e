#include "app/core/document/model_watch.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "app/core/document/document.hpp"

namespace convscope::app {
namespace {

/// All zero while there is no file.
struct Stamp {
    std::filesystem::file_time_type written;
    std::uintmax_t bytes = 0;
    bool operator==(const Stamp&) const = default;
};

Stamp stamp_of(const Path& file) try {
    return {std::filesystem::last_write_time(file), std::filesystem::file_size(file)};
} catch (const std::filesystem::filesystem_error&) {
    return {};
}

/// It polls, since inotify sees neither a cluster's writes over NFS nor a link that is redirected.
/// A file counts as written once it has stayed the same for a whole interval.
void watch(const std::stop_token& stop, const Path& file, const std::function<void()>& on_change) {
    constexpr std::chrono::milliseconds kInterval{500};
    std::mutex mutex;
    std::condition_variable_any sleeper;
    std::unique_lock lock(mutex);
    Stamp loaded = stamp_of(file);
    Stamp last = loaded;
    while (!sleeper.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
        const Stamp now = stamp_of(file);
        if (std::exchange(last, now) != now || now == Stamp{} || now == loaded) continue;
        loaded = now;
        on_change();
    }
}

}  // namespace

void ModelWatch::update() {
    if (!is_on) {
        file_.clear();
        watcher_ = {};
        return;
    }
    const Path& file = document_.scene()->model().file;
    if (file == file_) return;
    // It may have changed already.
    if (file_.empty()) document_.run_again();
    file_ = file;
    watcher_ = std::jthread(watch, file_, [&document = document_] {
        document.scheduler().send([&document] { document.run_again(); });
    });
}

}  // namespace convscope::app
