#include "engine/base/worker.hpp"

#include <utility>

namespace convscope {

Worker::Worker() : thread_([this] { serve(); }) {}

Worker::~Worker() {
    {
        const std::scoped_lock lock(mutex_);
        is_closing_ = true;
        request_ = nullptr;
    }
    has_work_.notify_one();
    thread_.join();
}

void Worker::request(Task task) {
    {
        const std::scoped_lock lock(mutex_);
        request_ = std::move(task);
        has_request_ = true;
    }
    has_work_.notify_one();
}

void Worker::queue(Task job) {
    {
        const std::scoped_lock lock(mutex_);
        jobs_.push_back(std::move(job));
    }
    has_work_.notify_one();
}

void Worker::repeat(std::function<bool()> slice) {
    queue([this, slice = std::move(slice)] {
        if (slice()) repeat(slice);
    });
}

void Worker::serve() {
    while (true) {
        std::unique_lock lock(mutex_);
        has_work_.wait(lock, [this] { return request_ || !jobs_.empty() || is_closing_; });
        Task task = std::exchange(request_, nullptr);
        has_request_ = false;
        if (!task) {
            if (jobs_.empty()) return;
            task = std::move(jobs_.front());
            jobs_.pop_front();
        }
        lock.unlock();
        task();
    }
}

}  // namespace convscope
