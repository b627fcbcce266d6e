#include "app/state/profiler.hpp"

#include <algorithm>

#include "engine/base/errors.hpp"

namespace convscope::app {
namespace {

constexpr double kSamplingMicroseconds = 200'000;
constexpr int kMostSamples = 31;

}  // namespace

bool Profiler::is_about(const Scene& scene) const {
    return runner_.lock() == scene.runner && input_.lock() == scene.plain_input;
}

Samples Profiler::samples() const {
    const Scene& scene = *session_.scene();
    if (is_about(scene) && !samples_.totals.empty()) return samples_;
    const Timings& timings = scene.snapshot->timings();
    Samples one{.totals = {timings.total}};
    for (const double time : timings.steps) one.steps.push_back({time});
    return one;
}

void Profiler::want(std::optional<int> step) {
    const Scene& scene = *session_.scene();
    if (!is_about(scene)) {
        if (runner_.lock() != scene.runner) ceilings_ = nullptr;
        runner_ = scene.runner;
        input_ = scene.plain_input;
        ladder_step_.reset();
        start_sampling(scene);
    }
    if (step == ladder_step_) return;
    ladder_step_ = step;
    rungs_.clear();
    trouble_.clear();
    if (ladder_dropped_) *ladder_dropped_ = true;
    if (step) start_ladder(scene, *step);
}

// The slices may outlive this object, so they reach it only through replies, which do not.
void Profiler::start(Flag& flag, Slice slice) {
    if (flag) *flag = true;
    flag = std::make_shared<std::atomic<bool>>(false);
    ++running_;
    session_.in_slices([this, &session = session_, is_dropped = flag, slice = std::move(slice)] {
        std::pair<Session::Reply, bool> result;
        try {
            if (!*is_dropped) result = slice();
        } catch (const std::exception& error) {
            result.first = [this, cause = error_line(error)] { trouble_ = cause; };
        }
        if (result.first || !result.second) {
            session.send([this, is_dropped, result] {
                if (result.first && !*is_dropped) result.first();
                if (!result.second) --running_;
            });
        }
        return result.second;
    });
}

void Profiler::start_sampling(const Scene& scene) {
    samples_ = {};
    const double each = std::max(scene.snapshot->timings().total, 1.0);
    const int count = std::min(static_cast<int>(kSamplingMicroseconds / each), kMostSamples);
    start(sampling_dropped_,
          [this, count, runner = scene.runner, input = scene.plain_input,
           taken = std::make_shared<Samples>()]() -> std::pair<Session::Reply, bool> {
              if (count < 2) return {};
              runner->add_sample(input->values, *taken);
              if (std::ssize(taken->totals) < count) return {nullptr, true};
              return {[this, taken] { samples_ = *taken; }, false};
          });
}

void Profiler::start_ladder(const Scene& scene, int step) {
    struct Progress {
        std::optional<Trial> trial;
        int done = 0;
    };
    start(ladder_dropped_,
          [this, step, snapshot = scene.snapshot,
           progress = std::make_shared<Progress>()]() -> std::pair<Session::Reply, bool> {
              if (!progress->trial) {
                  progress->trial.emplace(snapshot, step);
                  return {[this, measured = &ceilings_of(snapshot->plan().device)] {
                              ceilings_ = measured;
                          },
                          true};
              }
              const Rung rung = progress->trial->run(progress->done++);
              return {[this, rung] { rungs_.push_back(rung); },
                      progress->done < progress->trial->rung_count()};
          });
}

}  // namespace convscope::app
