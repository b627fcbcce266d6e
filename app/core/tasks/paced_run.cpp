#include "app/core/tasks/paced_run.hpp"

#include <array>
#include <utility>

namespace convscope::app {
namespace {

using namespace std::chrono_literals;

// In Pace's order.
constexpr std::array kSteps{1, 2, 1'000'000};
constexpr std::array kRests{400ms, 60ms, 10ms};

}  // namespace

void PacedRun::start() {
    if (!can_go_on()) reset();
    is_running_ = true;
    ask(1);
}

void PacedRun::pause() {
    if (!std::exchange(is_running_, false) || !trouble().empty()) return;
    pause_.request_stop();
    ask(0);
}

void PacedRun::step() {
    if (!can_go_on()) reset();
    is_running_ = false;
    ask(1);
}

void PacedRun::halt() {
    errand_.drop();
    is_running_ = false;
    steps_owed_.reset();
    ++turn_;
}

void PacedRun::reset() {
    halt();
    begin();
    ask(0);
}

void PacedRun::ask(int steps) {
    ++turn_;
    if (errand_.is_running()) {
        steps_owed_ = steps_owed_.value_or(0) + steps;
        return;
    }
    pause_ = {};
    const Work work =
        work_for({.steps = steps, .is_last = !is_running_, .pause = pause_.get_token()});
    errand_.start([this, work](const kernels::Interrupt& is_dropped) -> Errand::Outcome {
        const Session::Reply reply = work(is_dropped);
        if (!reply) return {nullptr, true};
        return {[this, reply] {
            reply();
            go_on();
        }};
    });
}

void PacedRun::go_on() {
    if (const std::optional<int> owed = std::exchange(steps_owed_, std::nullopt)) return ask(*owed);
    if (!is_running_) return;
    session_.after(kRests[static_cast<int>(pace)], [this, turn = turn_] {
        if (turn == turn_) ask(kSteps[static_cast<int>(pace)]);
    });
}

}  // namespace convscope::app
