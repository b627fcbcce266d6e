#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

namespace convscope::app {

/// Carries work from any thread to the window's.
class Mailbox {
public:
    using Reply = std::function<void()>;
    using Clock = std::chrono::steady_clock;

    void send(Reply reply);
    /// `wake` is called by the sender, unless the window's thread is watching. May be null.
    void on_arrival(std::function<void()> wake);

    std::vector<Reply> take();
    /// Sleeps until there is something to take.
    void wait();
    /// Stays awake until there is something to take, or the time has come; returns which. Waking a
    /// thread can take as long as a GPU's pass.
    bool watch_until(Clock::time_point end);

private:
    std::atomic<bool> has_replies_ = false;
    std::condition_variable arrival_;
    std::mutex mutex_;  // Guards the rest.
    std::vector<Reply> replies_;
    std::function<void()> wake_;
    bool is_watched_ = false;
};

}  // namespace convscope::app
