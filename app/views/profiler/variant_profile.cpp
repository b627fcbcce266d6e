#include "app/views/profiler/variant_profile.hpp"

namespace convscope::app {

const kernels::Ceilings* VariantProfile::ceilings() const {
    const auto found = ceilings_.find(document_.scene()->device());
    return found == ceilings_.end() ? nullptr : found->second;
}

void VariantProfile::update(std::optional<int> step) {
    if (!step) return task_.reset();
    const Scene& scene = *document_.scene();
    task_.request({scene.runner, scene.plain_input, *step}, [&] {
        return [&worker = document_.scheduler().worker(), device = scene.device(),
                benchmark = std::make_shared<KernelBenchmark>(scene.snapshot, *step),
                so_far = std::make_shared<Result>()](const TaskControl& control) -> Task::Step {
            if (!so_far->ceilings) {
                so_far->ceilings = &ceilings_of(device);
                return {*so_far, true};
            }
            // A variant that gives way to a request begins again after it.
            const std::optional<VariantTiming> timing =
                benchmark->run(static_cast<int>(so_far->timings.size()),
                               [&] { return control.is_cancelled() || worker.has_request(); });
            if (!timing) return {.has_more = true};
            so_far->timings.push_back(*timing);
            return {*so_far, std::ssize(so_far->timings) < benchmark->variant_count()};
        };
    });
}

}  // namespace convscope::app
