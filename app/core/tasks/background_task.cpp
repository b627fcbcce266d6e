#include "app/core/tasks/background_task.hpp"

#include "engine/base/errors.hpp"

namespace convscope::app {

void Errand::start(std::function<Outcome()> slice) {
    start([slice = std::move(slice)](const kernels::Interrupt& /*is_dropped*/) { return slice(); });
}

void Errand::start(std::function<Outcome(const kernels::Interrupt&)> slice) {
    drop();
    is_dropped_ = std::make_shared<std::atomic<bool>>(false);
    session_.in_slices(
        [this, &session = session_, is_dropped = is_dropped_, slice = std::move(slice)] {
            if (*is_dropped) return false;
            Outcome outcome;
            try {
                outcome = slice([&] { return is_dropped->load(); });
            } catch (const std::exception& error) {
                session.pass_on_gpu_fault();
                outcome.reply = [this, cause = error_line(error)] { trouble_ = cause; };
            }
            if (outcome.reply || !outcome.has_more) {
                session.send([this, is_dropped, outcome] {
                    if (*is_dropped) return;
                    if (!outcome.has_more) is_dropped_.reset();
                    if (outcome.reply) outcome.reply();
                });
            }
            return outcome.has_more;
        });
}

void Errand::drop() {
    if (is_dropped_) *is_dropped_ = true;
    is_dropped_.reset();
    trouble_.clear();
}

}  // namespace convscope::app
