#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <thread>

#include "tests/support/files.hpp"

namespace httplib {
class Server;
}  // namespace httplib

namespace convscope::test {

/// A hub on the loopback address that serves one file, behind a redirect as Hugging Face does.
/// While it lives, HF_ENDPOINT points to it, the cache is private, and the assets list the file as
/// the model "tiny".
class LocalHub {
public:
    explicit LocalHub(const Path& file);
    LocalHub(const LocalHub&) = delete;
    LocalHub& operator=(const LocalHub&) = delete;
    ~LocalHub();

    std::string content;
    std::atomic<bool> honours_ranges = true;
    std::atomic<bool> is_missing = false;
    /// It refuses this many requests with `refusal`, and with a Retry-After if there is one.
    std::atomic<int> refusals = 0;
    int refusal = 503;
    std::string retry_after;
    /// It hangs up after this many bytes of each answer.
    std::atomic<std::size_t> patience = std::string::npos;
    std::atomic<std::size_t> bytes_sent = 0;

private:
    PrivateCache cache_;
    Scratch assets_;
    std::unique_ptr<httplib::Server> server_;
    std::thread thread_;
};

}  // namespace convscope::test
