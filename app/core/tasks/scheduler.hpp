#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "app/core/tasks/mailbox.hpp"
#include "engine/base/worker.hpp"

namespace convscope::app {

/// The window's thread and its worker. Used from the window's thread, except where noted.
class Scheduler {
public:
    using Reply = Mailbox::Reply;
    using Clock = Mailbox::Clock;

    /// Called for a fault of the GPU in any background task.
    std::function<void(const std::exception&)> on_gpu_fault;

    /// From any thread.
    Worker& worker() { return worker_; }
    Mailbox& mailbox() { return mailbox_; }
    /// From any thread: has `poll` run `reply`.
    void send(Reply reply) { mailbox_.send(std::move(reply)); }

    /// Runs the replies that have come, then the timers that are due. Returns whether there were
    /// any.
    bool poll();
    /// When `poll` next has something to do, if the worker sends nothing.
    std::optional<Clock::time_point> next_timer() const;

private:
    friend class Timer;

    std::multimap<Clock::time_point, std::weak_ptr<Reply>> timers_;
    Mailbox mailbox_;
    Worker worker_;  // Last, so that it stops before what its tasks use is gone.
};

/// One delayed call on the window's thread. It is dropped if the timer is restarted or destroyed.
class Timer {
public:
    explicit Timer(Scheduler& scheduler) : scheduler_(scheduler) {}

    void start(Scheduler::Clock::duration delay, Scheduler::Reply reply) {
        reply_ = std::make_shared<Scheduler::Reply>(std::move(reply));
        scheduler_.timers_.emplace(Scheduler::Clock::now() + delay, reply_);
    }
    void cancel() { reply_.reset(); }

private:
    Scheduler& scheduler_;
    std::shared_ptr<Scheduler::Reply> reply_;
};

}  // namespace convscope::app
