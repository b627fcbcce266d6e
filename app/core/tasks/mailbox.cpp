#include "app/core/tasks/mailbox.hpp"

#include <thread>
#include <utility>

namespace convscope::app {

void Mailbox::send(Reply reply) {
    const std::scoped_lock lock(mutex_);
    replies_.push_back(std::move(reply));
    arrival_.notify_one();
    if (wake_ && !is_watched_) wake_();
    has_replies_ = true;
}

void Mailbox::on_arrival(std::function<void()> wake) {
    const std::scoped_lock lock(mutex_);
    wake_ = std::move(wake);
}

std::vector<Mailbox::Reply> Mailbox::take() {
    const std::scoped_lock lock(mutex_);
    has_replies_ = false;
    return std::exchange(replies_, {});
}

void Mailbox::wait() {
    std::unique_lock lock(mutex_);
    arrival_.wait(lock, [this] { return !replies_.empty(); });
}

bool Mailbox::watch_until(Clock::time_point end) {
    std::unique_lock lock(mutex_);
    is_watched_ = true;
    lock.unlock();
    while (!has_replies_ && Clock::now() < end) std::this_thread::yield();
    lock.lock();
    is_watched_ = false;
    return !replies_.empty();
}

}  // namespace convscope::app
