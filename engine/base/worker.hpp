#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace convscope {

/// A worker thread with an interactive lane and a background lane. Tasks must not throw.
class Worker {
public:
    using Task = std::function<void()>;

    Worker();
    /// Finishes the queued jobs, so that a file being saved is not lost; drops a waiting request.
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    /// The interactive lane: runs before any job, and replaces a request that has not yet begun.
    void request(Task task);
    /// Whether an interactive request is waiting, so that a long job can yield to it.
    bool has_request() const { return has_request_; }

    /// The background lane: jobs run in order, and none is dropped. Long work is queued as short
    /// jobs, between which requests get their turn.
    void queue(Task job);

    /// Queues `slice` again and again, for as long as it returns true.
    void repeat(std::function<bool()> slice);

private:
    void serve();

    std::mutex mutex_;
    std::condition_variable has_work_;
    Task request_;
    std::atomic<bool> has_request_ = false;
    std::deque<Task> jobs_;
    bool is_closing_ = false;
    std::thread thread_;
};

}  // namespace convscope
