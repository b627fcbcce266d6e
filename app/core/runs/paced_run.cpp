#include "app/core/runs/paced_run.hpp"

#include <array>
#include <utility>

namespace convscope::app {
namespace {

using namespace std::chrono_literals;

// In Pace's order.
constexpr std::array kSteps{1, 2, 1'000'000};
constexpr std::array kRests{400ms, 60ms, 10ms};

}  // namespace

PacedRun::PacedRun(Document& document) : document_(document) {
    task_.on_news = [this] {
        if (!error().empty()) return;
        const Document::Reply reply = task_.result();
        task_.reset();
        reply();
        go_on();
    };
}

void PacedRun::start() {
    if (!can_go_on()) reset();
    is_running_ = true;
    ask(1);
}

void PacedRun::pause() {
    if (!std::exchange(is_running_, false) || !error().empty()) return;
    pause_.request_stop();
    ask(0);
}

void PacedRun::step_by(int count) {
    if (!can_go_on()) reset();
    is_running_ = false;
    ask(count);
}

void PacedRun::halt() {
    task_.reset();
    is_running_ = false;
    steps_owed_.reset();
    rest_.cancel();
}

void PacedRun::reset() {
    halt();
    begin();
    ask(0);
}

void PacedRun::ask(int steps) {
    rest_.cancel();
    if (task_.is_running()) {
        steps_owed_ = steps_owed_.value_or(0) + steps;
        return;
    }
    pause_ = {};
    Portion portion{.steps = steps, .is_last = !is_running_, .pause = pause_.get_token()};
    if (!is_running_) portion.time *= std::max(steps, 1);
    const Work work = work_for(portion);
    task_.request(++portions_, [&work] {
        return [work](const TaskControl& control) -> decltype(task_)::Step {
            if (Document::Reply reply = work(control.is_cancelled)) return {std::move(reply)};
            return {.has_more = true};
        };
    });
}

void PacedRun::go_on() {
    if (const std::optional<int> owed = std::exchange(steps_owed_, std::nullopt)) return ask(*owed);
    if (!is_running_) return;
    rest_.start(kRests[static_cast<int>(pace)], [this] { ask(kSteps[static_cast<int>(pace)]); });
}

}  // namespace convscope::app
