#include "app/core/document/pass_timer.hpp"

#include <algorithm>

#include "app/core/document/document.hpp"

namespace convscope::app {

PassTimer::PassTimer(Document& document) : document_(document), task_(document.scheduler()) {}

Samples PassTimer::samples() const {
    const Scene& scene = *document_.scene();
    if (task_.key() == Key(scene.runner, scene.plain_input) && !task_.result().totals.empty())
        return task_.result();
    const Timings& timings = scene.snapshot->timings();
    Samples one{.totals = {timings.total}, .work = timings.work};
    for (const double time : timings.steps) one.steps.push_back({time});
    return one;
}

void PassTimer::update() {
    constexpr double kSamplingMicroseconds = 200'000;
    constexpr int kMostSamples = 31;
    const Scene& scene = *document_.scene();
    const Key key(scene.runner, scene.plain_input);
    if (task_.key() == key) return;
    const double each = std::max(scene.snapshot->timings().total, 1.0);
    const int count = std::min(static_cast<int>(kSamplingMicroseconds / each), kMostSamples);
    // A slow network's next frame would have to wait for a sample.
    if (count < (scene.live ? kMostSamples : 2)) return task_.reset();
    task_.request(key, [&] {
        return [key, count, taken = std::make_shared<Samples>()](const TaskControl&) -> Task::Step {
            key.first->add_sample(key.second->tensor().values, *taken);
            if (std::ssize(taken->totals) < count) return {.has_more = true};
            return {*taken};
        };
    });
}

}  // namespace convscope::app
