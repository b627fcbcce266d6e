#include "app/core/tasks/scheduler.hpp"

namespace convscope::app {

bool Scheduler::poll() {
    const std::vector<Reply> replies = mailbox_.take();
    for (const Reply& reply : replies) reply();
    bool has_run = !replies.empty();
    for (const auto now = Clock::now(); !timers_.empty() && timers_.begin()->first <= now;) {
        if (const std::shared_ptr<Reply> reply = timers_.extract(timers_.begin()).mapped().lock()) {
            (*reply)();
            has_run = true;
        }
    }
    return has_run;
}

std::optional<Scheduler::Clock::time_point> Scheduler::next_timer() const {
    for (const auto& [due, reply] : timers_) {
        if (!reply.expired()) return due;
    }
    return std::nullopt;
}

}  // namespace convscope::app
