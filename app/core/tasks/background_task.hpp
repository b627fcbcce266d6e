#pragma once

#include <atomic>
#include <string>
#include <utility>

#include "app/core/tasks/scheduler.hpp"
#include "engine/base/errors.hpp"
#include "kernels/common/variant.hpp"
#include "kernels/cuda/runtime/error.hpp"

namespace convscope::app {

/// What a slice of a task is given, on the worker's thread.
struct TaskControl {
    kernels::Interrupt is_cancelled;
    /// From 0 to 1. Each call has the window draw again.
    std::function<void(double)> report_progress;
};

/// Slow work, done in slices on a worker. `Key` holds all that the result depends on: a result
/// arrives only while its key is the present one. Used from the window's thread.
template <class Key, class Result>
class BackgroundTask {
public:
    struct Step {
        std::optional<Result> result;  ///< So far, if there is a new one.
        bool has_more = false;
    };
    /// It may outlive the task, so it must own what it uses.
    using Slice = std::function<Step(const TaskControl&)>;

    explicit BackgroundTask(Scheduler& scheduler) : BackgroundTask(scheduler, scheduler.worker()) {}
    BackgroundTask(Scheduler& scheduler, Worker& worker) : scheduler_(scheduler), worker_(worker) {}
    BackgroundTask(const BackgroundTask&) = delete;
    BackgroundTask& operator=(const BackgroundTask&) = delete;
    ~BackgroundTask() { cancel(); }

    /// Called after each result, and after a failure.
    std::function<void()> on_news;

    /// Starts `make_slice()`, unless `key` is the present one. With `keeps_result`, the old result
    /// stays until there is a new one, so that the screen does not flicker.
    template <class MakeSlice>
    void request(Key key, MakeSlice make_slice, bool keeps_result = false) {
        if (key_ == key) return;
        cancel();
        error_.clear();
        if (!keeps_result) reset();
        key_ = std::move(key);
        start(make_slice());
    }
    /// Keeps the key and the result so far, so the same request does not start it again.
    void cancel() {
        if (const auto flag = std::exchange(is_cancelled_, nullptr)) *flag = true;
    }
    /// Also forgets both, so that the next request starts it again.
    void reset() {
        cancel();
        key_.reset();
        result_ = {};
        progress_ = 0;
        error_.clear();
    }

    const std::optional<Key>& key() const { return key_; }
    bool is_running() const { return is_cancelled_ != nullptr; }
    /// Empty until there is one.
    const Result& result() const { return result_; }
    double progress() const { return progress_; }
    /// What the slice threw, if it did.
    const std::string& error() const { return error_; }
    void throw_if_failed() const {
        if (!error_.empty()) throw InputError(error_);
    }

private:
    void start(Slice slice) {
        is_cancelled_ = std::make_shared<std::atomic<bool>>(false);
        // Cancelling happens on the window's thread too, so `this` is alive whenever a reply runs.
        const auto reply = [&scheduler = scheduler_, flag = is_cancelled_](Scheduler::Reply take) {
            scheduler.send([flag, take = std::move(take)] {
                if (!*flag) take();
            });
        };
        const TaskControl control{
            [flag = is_cancelled_] { return flag->load(); },
            [this, reply](double share) { reply([this, share] { progress_ = share; }); }};
        worker_.repeat([this, &scheduler = scheduler_, reply, control, slice = std::move(slice)] {
            if (control.is_cancelled()) return false;
            try {
                const auto step = std::make_shared<Step>(slice(control));
                const bool has_more = step->has_more;
                if (step->result || !has_more) reply([this, step] { take(std::move(*step)); });
                return has_more;
            } catch (const kernels::cuda::CudaError& fault) {
                scheduler.send([&scheduler, fault] { scheduler.on_gpu_fault(fault); });
                reply([this, cause = error_line(fault)] { fail(cause); });
            } catch (const std::exception& failure) {
                reply([this, cause = error_line(failure)] { fail(cause); });
            }
            return false;
        });
    }

    void take(Step step) {
        if (step.result) result_ = std::move(*step.result);
        if (!step.has_more) {
            cancel();
            progress_ = 1;
        }
        if (on_news) on_news();
    }

    void fail(const std::string& cause) {
        error_ = cause;
        take({});
    }

    Scheduler& scheduler_;
    Worker& worker_;
    std::optional<Key> key_;
    std::shared_ptr<std::atomic<bool>> is_cancelled_;
    Result result_{};
    double progress_ = 0;
    std::string error_;
};

}  // namespace convscope::app
